package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/decodebench/decodebench/internal/host"
)

// profilesFolder holds the profiles that were given no --out.
var profilesFolder = filepath.Join(".decodebench", "profiles")

// A folder is where one profile's files go.
type folder struct {
	path string
	made bool // by this run
}

// claimFolder makes sure of a new or empty folder before anything is measured.
func claimFolder(out string) (folder, error) {
	f := folder{path: host.ExpandHome(out)}
	if out == "" {
		f.path = filepath.Join(profilesFolder, fmt.Sprintf("%s-%04x", time.Now().UTC().Format("20060102-150405"), rand.N(1<<16)))
	}
	if _, err := os.Stat(f.path); err == nil {
		if entries, err := os.ReadDir(f.path); err != nil || len(entries) > 0 {
			return f, fmt.Errorf("%s already exists, and is not an empty folder; choose another --out", f.path)
		}
		return f, nil
	}
	if err := os.MkdirAll(f.path, 0o755); err != nil {
		return f, fmt.Errorf("cannot save the profile: %w; choose another --out", err)
	}
	f.made = true
	return f, nil
}

func (f folder) dropIfEmpty() {
	if f.made {
		_ = os.Remove(f.path) // it fails if there are files
	}
}

// save writes the report's files, and notes their paths in it.
func (f folder) save(r *Report) error {
	var errs []error
	write := func(name string, p *pprof.Profile, err error) (path string) {
		if err == nil {
			path, err = f.write(name, p.Write)
		}
		errs = append(errs, err)
		return path
	}
	var cpu []*pprof.Profile
	for i, c := range r.Cells {
		if c.CPUSamples != nil {
			cpu = append(cpu, labelled(c.tally.cpu, c))
		}
		if c.StepMS != nil && c.tally.heap != nil {
			r.Cells[i].HeapFile = write(fmt.Sprintf("heap-%d.pprof", c.Number), labelled(c.tally.heap, c), nil)
		}
	}
	if len(cpu) > 0 {
		all, err := pprof.Merge(cpu)
		r.CPUFile = write("cpu.pprof", all, err)
	}
	for i, d := range r.Differences {
		if d.Functions != nil {
			diff, err := subtract(r.Cells[d.FromCell-1], r.Cells[d.ToCell-1], d.Per)
			r.Differences[i].File = write(fmt.Sprintf("diff-%d-%d.pprof", d.FromCell, d.ToCell), diff, err)
		}
	}
	r.Folder = f.path
	_, err := f.write("profile.json", func(w io.Writer) error { return json.NewEncoder(w).Encode(r) })
	for _, err := range append(errs, err) {
		if err != nil {
			return fmt.Errorf("cannot save the profile: %w; choose another --out", err)
		}
	}
	return nil
}

// write never overwrites.
func (f folder) write(name string, content func(io.Writer) error) (string, error) {
	var data bytes.Buffer
	if err := content(&data); err != nil {
		return "", err
	}
	file, err := os.OpenFile(filepath.Join(f.path, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = data.WriteTo(file)
	return file.Name(), errors.Join(err, file.Close())
}
