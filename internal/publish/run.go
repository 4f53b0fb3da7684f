package publish

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/page"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/internal/report"
	"github.com/decodebench/decodebench/internal/textfile"
	"github.com/decodebench/decodebench/results"
)

// mostBytes is the largest file that GitHub takes.
const mostBytes = 100 << 20

// A listing is what the index needs of a run whose own page is written.
type listing struct {
	page.Run
	badge string
}

// add checks and scrubs a result, and writes it and its page. What is checked is the scrubbed text,
// so a published file is known to be readable.
func (f folder) add(source string, here redact.Identity) (listing, error) {
	text, err := textfile.Read(source, mostBytes)
	if err != nil {
		return listing{}, err
	}
	scrubbed := scrub(text, here)
	file, err := results.Read(strings.NewReader(scrubbed))
	if err != nil {
		_, original := results.Read(strings.NewReader(text)) // its line numbers are the user's
		return listing{}, fmt.Errorf("%s: %w", source, cmp.Or(original, err))
	}
	name := nameOf(file.Header.Stamp, scrubbed)
	run := report.NewRun(file, path.Join(runsFolder, name+runEnding), report.HTML)
	if err := checkFit(file, run); err != nil {
		return listing{}, fmt.Errorf("%s: %w", source, err)
	}
	if err := f.saveRun(name, scrubbed); err != nil {
		return listing{}, err
	}
	return f.writePage(name, run)
}

func checkFit(file *results.File, s report.Run) error {
	switch {
	case file.CutBytes > 0 || s.Ended == results.Interrupted:
		return errors.New("the run did not finish; finish it with sweep --resume, or measure again")
	case s.Settings().Shard.Of > 1:
		return errors.New("it is one shard of a run; join the shards with merge, and publish that")
	case !slices.ContainsFunc(s.Cells, func(c results.CellSummary) bool { return c.Status == results.OK }):
		return errors.New("no cell was measured; report says why")
	}
	return nil
}

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

// nameOf returns a name that sorts by date, suits any file system, and is the same for the same text alone.
func nameOf(stamp results.Stamp, text string) string {
	date := "undated"
	if !stamp.Started.IsZero() {
		date = stamp.Started.UTC().Format("2006-01-02")
	}
	hash := sha256.Sum256([]byte(text))
	return notInAName.ReplaceAllString(strings.ToLower(fmt.Sprintf("%s-%.40s-%x", date, stamp.Model.Name, hash[:6])), "-")
}

// list writes the page of a run that is published already.
func (f folder) list(name string) (listing, error) {
	file, err := results.Open(f.run(name))
	if err != nil {
		return listing{}, err
	}
	return f.writePage(name, report.NewRun(file, path.Join(runsFolder, name+runEnding), report.HTML))
}

func (f folder) writePage(name string, run report.Run) (listing, error) {
	var html bytes.Buffer
	err := page.Report(&html, []page.Article{run.Article()},
		page.Link{Text: "All runs", Path: "../" + indexFile}, page.Link{Text: "Result file", Path: path.Join("..", runsFolder, url.PathEscape(name)+runEnding)})
	if err == nil {
		err = save(f.path(pagesFolder, name+pageEnding), html.Bytes())
	}
	if err != nil {
		return listing{}, err
	}
	return listing{Run: run.Listing(name), badge: run.Badge()}, nil
}
