package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/decodebench/decodebench/internal/textfile"
	"github.com/decodebench/decodebench/internal/units"
)

const (
	// maxLineBytes is far above any record: a header of the largest grid, or the longest sample.
	maxLineBytes = 16 << 20
	// maxFileBytes holds over a million samples.
	maxFileBytes = 4 << 30
	batchBytes   = 4 << 20
)

// A record is one line, and has one field set. A reader skips a record of a kind that it does not know.
type record struct {
	Header  *Header  `json:"header,omitempty"`
	Launch  *Launch  `json:"launch,omitempty"`
	Sample  *Sample  `json:"sample,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
	End     *End     `json:"end,omitempty"`
}

var errNotAResult = errors.New("it is not a decodebench result; give the .jsonl file that sweep saved, with a record on each line, or import another tool's output first")

// Open reads the result file at path.
func Open(path string) (*File, error) { return open(path, keepDeliveries) }

func keepDeliveries(_ *File, s *Sample) { s.Deliveries = slices.Clone(s.Deliveries) }

func open(path string, keep keeper) (*File, error) {
	in, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("result file %s does not exist; check the path", path)
	} else if err != nil {
		return nil, err
	}
	defer in.Close()
	if info, err := in.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; give the .jsonl files in it", path)
	} else if err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %s for a result; measure in several runs", path, units.Bytes(maxFileBytes))
	}
	f, err := read(in, keep)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Read reads a result file. A last line that was cut short is left out; any other damage is an error.
func Read(r io.Reader) (*File, error) { return read(r, keepDeliveries) }

// A keeper copies what is wanted of a sample's deliveries. Several run at once, and only read the header.
type keeper func(*File, *Sample)

func read(r io.Reader, keep keeper) (*File, error) {
	f, next := &File{}, batch{}
	lines := bufio.NewScanner(fullReader{textfile.Decoder(r)})
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	var damage error
	// The header is a batch of its own, so that it is known for the others.
	for size := 1; next.fill(lines, size); size = batchBytes {
		next.decode(func(s *Sample) { keep(f, s) })
		for _, l := range next.lines {
			if damage != nil {
				return nil, damage
			}
			if f.Header.Format == "" {
				if err := checkFormat(l.text); err != nil {
					return nil, err
				}
			}
			if l.err == nil {
				l.err = f.add(l.record)
			}
			if l.err != nil {
				damage = fmt.Errorf("line %d is damaged (%w); restore the file, or delete that line and those after it", l.number, l.err)
				if f.CutBytes = len(l.text); json.Valid(l.text) {
					return nil, damage
				}
			}
		}
	}
	switch err := lines.Err(); {
	case f.Header.Format == "" && (err == nil || errors.Is(err, bufio.ErrTooLong)):
		return nil, errNotAResult
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is over the limit of %s; restore the file, or delete that line and those after it", next.scanned+1, units.Bytes(maxLineBytes))
	case err != nil:
		return nil, err
	}
	return f, nil
}

// checkFormat reads no more of a header than every version must have.
func checkFormat(line []byte) error {
	var first struct {
		Header struct {
			Format  string
			Version int
		}
	}
	switch err := json.Unmarshal(line, &first); {
	case err != nil && bytes.HasPrefix(line, []byte(`{"header":`)) && bytes.Contains(line, []byte(formatName)):
		return fmt.Errorf("its header is damaged (%w); restore the file, with a record on each line", err)
	case err != nil || first.Header.Format != formatName || first.Header.Version < 1:
		return errNotAResult
	case first.Header.Version > FormatVersion:
		return fmt.Errorf("it has format version %d, and this decodebench reads up to %d; upgrade decodebench",
			first.Header.Version, FormatVersion)
	}
	return nil
}

// add takes in a record, unless it refers to something that the file does not have.
func (f *File) add(r record) error {
	switch {
	case r.Header != nil && f.Header.Format != "":
		return errors.New("a second result starts here")
	case r.Header != nil && !slices.IsSortedFunc(r.Header.Cells, probesLast):
		return errors.New("a cell follows a probe")
	case r.Header != nil:
		if err := r.Header.checkImport(); err != nil {
			return err
		}
		f.Header = *r.Header
	case f.Header.Import != nil && (r.Launch != nil || r.Failure != nil):
		return errors.New("an imported result has no launches or failures")
	case r.Launch != nil && r.Launch.ID != len(f.Launches)+1:
		return fmt.Errorf("launch %d follows launch %d", r.Launch.ID, len(f.Launches))
	case r.Launch != nil:
		f.Launches = append(f.Launches, *r.Launch)
	case r.Sample != nil:
		if err := f.checkSample(r.Sample); err != nil {
			return err
		}
		if len(f.Samples) == cap(f.Samples) { // append would copy a long file's samples five times over
			f.Samples = slices.Grow(f.Samples, len(f.Samples))
		}
		f.Samples = append(f.Samples, *r.Sample)
	case r.Failure != nil && !f.hasCell(r.Failure.Cell):
		return fmt.Errorf("there is no cell %d", r.Failure.Cell)
	case r.Failure != nil:
		f.Failures = append(f.Failures, *r.Failure)
	case r.End == nil:
		return nil
	}
	f.End = r.End
	return nil
}

func probesLast(a, b PlannedCell) int {
	rank := map[bool]int{true: 1}
	return rank[a.Probe] - rank[b.Probe]
}

func (f *File) hasCell(index int) bool { return index >= 0 && index < len(f.Header.Cells) }

func (f *File) checkSample(s *Sample) error {
	if !f.hasCell(s.Cell) || s.Launch < 1 || s.Launch > len(f.Launches) {
		return fmt.Errorf("there is no cell %d or no launch %d", s.Cell, s.Launch)
	}
	return s.Check(f.Header.Cells[s.Cell].Draft)
}
