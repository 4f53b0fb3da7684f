package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/compare"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/revision"
	"github.com/decodebench/decodebench/results"
)

// A machine is the results from one kind of hardware.
type machine struct {
	Builder
	host results.Host
	runs int
}

func (m *machine) String() string {
	name := fmt.Sprintf("%s, %d threads, %s", m.host.CPU, m.host.Threads, m.host.OS)
	if m.host.OS == "" {
		name = cmp.Or(m.host.CPU, "an unnamed machine") + " (imported)"
	}
	for _, device := range m.host.Devices {
		name += ", " + device.Name
	}
	return name
}

// Load reads result files, and folders of them. It takes the machine whose description has wanted
// in it; or else this one, or the one with the most results.
func Load(ctx context.Context, paths []string, wanted string, gate configs.Gate, here results.Host) (History, error) {
	var machines []*machine
	var notes []string
	seen, shards := map[string]bool{}, 0
	err := eachResult(paths, func(f *results.File) {
		if isShard(f) {
			shards++
			return
		}
		copyOf := fingerprint(f)
		if copyOf == "" || seen[copyOf] {
			return
		}
		seen[copyOf] = true
		i := slices.IndexFunc(machines, func(m *machine) bool { return sameMachine(m.host, f.Header.Stamp.Host) })
		if i < 0 {
			i, machines = len(machines), append(machines, &machine{Builder: Builder{Gate: gate}, host: f.Header.Stamp.Host})
		}
		machines[i].Add(f)
		machines[i].runs++
	}, func(err error) { notes = append(notes, fmt.Sprintf("A file is left out: %v.", err)) })
	if err != nil {
		return History{}, err
	}
	if shards > 0 {
		notes = append(notes, fmt.Sprintf("Shards are left out: %d. The file that merge makes of them counts.", shards))
	}
	chosen, err := choose(machines, wanted, here)
	if err != nil {
		return History{}, err
	}
	for _, m := range machines {
		if m != chosen {
			notes = append(notes, fmt.Sprintf("Results from %v are left out: %d. Choose them with --machine.", m, m.runs))
		}
	}
	h := chosen.Finish(chosen.host, inOrder(ctx, chosen.Commits()))
	if h.Notes = append(h.Notes, notes...); len(h.Series) == 0 {
		return h, errors.New("no result has a commit or an engine version to place it by; run gate or compare on git revisions, with nothing uncommitted")
	}
	return h, nil
}

// fingerprint is the same for copies of a result, and empty for one that has no figures.
func fingerprint(f *results.File) (text string) {
	if len(f.Samples) > 0 {
		return fmt.Sprint(f.Header.Stamp.Started, len(f.Samples), f.Samples[0].Deliveries)
	}
	if f.Header.Import == nil {
		return ""
	}
	var speeds []float64
	for _, c := range f.Header.Cells {
		speeds = append(speeds, c.Imported.DecodeTPS)
	}
	return fmt.Sprint(f.Header.Stamp.Started, f.Header.Import.Engine.Version, speeds)
}

func isShard(f *results.File) bool { return configs.OfResult(f.Header.Config).Shard.Of > 1 }

func sameMachine(a, b results.Host) bool { return len(compare.HardwareDifferences(a, b)) == 0 }

func choose(machines []*machine, wanted string, here results.Host) (*machine, error) {
	if len(machines) == 0 {
		return nil, errors.New("no whole result was found; give the .jsonl files that sweep, gate or merge saved, or their folder")
	}
	matching := slices.DeleteFunc(slices.Clone(machines), func(m *machine) bool { return !strings.Contains(strings.ToLower(m.String()), strings.ToLower(wanted)) })
	if len(matching) == 0 {
		return nil, fmt.Errorf("no result is from a machine like %q; choose from %q", wanted, machines)
	}
	if i := slices.IndexFunc(matching, func(m *machine) bool { return sameMachine(m.host, here) }); i >= 0 {
		return matching[i], nil
	}
	return slices.MaxFunc(matching, func(a, b *machine) int { return a.runs - b.runs }), nil
}

// eachResult fails on a file that was named and cannot be read, but only tells of one in a folder.
func eachResult(paths []string, use func(*results.File), skip func(error)) error {
	for _, path := range paths {
		path = host.ExpandHome(path)
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			f, err := results.Open(path)
			if err != nil {
				return err
			}
			use(f)
			continue
		}
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || !strings.EqualFold(filepath.Ext(name), ".jsonl") {
				return err
			}
			if f, err := results.Open(filepath.Join(path, name)); err != nil {
				skip(err)
			} else {
				use(f)
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("cannot read the folder %s: %w", path, err)
		}
	}
	return nil
}

var gitHash = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// inOrder puts the commits that the repository here knows in its order, in the places that such
// commits have by time. Dates alone would be wrong after a rebase.
func inOrder(ctx context.Context, commits []Commit) []Commit {
	repository, err := revision.Open(ctx, ".")
	if err != nil {
		return commits
	}
	var hashes []string
	for _, c := range commits {
		if gitHash.MatchString(c.ID) {
			hashes = append(hashes, c.ID)
		}
	}
	known, _ := repository.Order(ctx, hashes) // without it, time is the order
	isKnown := map[string]bool{}
	for _, r := range known {
		isKnown[r.Name] = true
	}
	for i, c := range commits {
		if isKnown[c.ID] {
			commits[i], known = Commit{known[0].Name, known[0].Subject, known[0].Time.UTC()}, known[1:]
		}
	}
	return commits
}
