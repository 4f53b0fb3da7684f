package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A Log is a result file that is open for appending. Each record is one write, so the file can be
// read whenever and however the writer stops.
type Log struct {
	// File is what has been written. Callers read it and leave it unchanged.
	File *File
	out  io.WriteCloser
	lock *flock.Flock
}

// NewLog writes a header to out, and returns the log that goes on from it.
func NewLog(out io.WriteCloser, header Header) (*Log, error) {
	header.Format, header.Version = formatName, FormatVersion
	l := &Log{File: &File{}, out: out}
	return l, l.append(record{Header: &header})
}

// Create starts a file at path, making its folder if need be. It never overwrites.
func Create(path string, header Header) (*Log, error) {
	var out *os.File
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		out, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o644)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s already exists; choose another --out, or add --resume to go on with it", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot save the result: %w; choose another --out", err)
	}
	l, err := NewLog(out, header)
	if err == nil {
		l.lock, err = lock(path)
	}
	if err != nil {
		_, _ = out.Close(), os.Remove(path) // it holds nothing yet
		return nil, err
	}
	return l, nil
}

// Append opens an existing file to add to it, dropping a last line that was cut short.
func Append(path string) (*Log, error) {
	if _, err := Open(path); err != nil {
		return nil, err
	}
	held, err := lock(path)
	if err != nil {
		return nil, err
	}
	l := &Log{lock: held}
	if l.File, err = Open(path); err == nil {
		l.out, err = reopen(path, l.File.CutBytes > 0)
	}
	if err != nil {
		return nil, errors.Join(err, held.Close())
	}
	l.File.CutBytes = 0
	return l, nil
}

// reopen returns the file, ready for a new line.
func reopen(path string, dropLast bool) (*os.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		return nil, fmt.Errorf("%s has been converted to UTF-16; save it as UTF-8 to add to it", path)
	}
	if dropLast {
		data = data[:bytes.LastIndexByte(bytes.TrimRight(data, " \t\r\n"), '\n')+1]
		if err := os.Truncate(path, int64(len(data))); err != nil {
			return nil, err
		}
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil || bytes.HasSuffix(data, []byte("\n")) {
		return out, err
	}
	if _, err := out.WriteString("\n"); err != nil {
		return nil, errors.Join(err, out.Close())
	}
	return out, nil
}

// AddLaunch appends a launch, and returns the ID that it gave it.
func (l *Log) AddLaunch(launch Launch) (int, error) {
	launch.ID = len(l.File.Launches) + 1
	return launch.ID, l.append(record{Launch: &launch})
}

// AddSample appends a sample.
func (l *Log) AddSample(sample Sample) error { return l.append(record{Sample: &sample}) }

// AddFailure appends a failure.
func (l *Log) AddFailure(failure Failure) error { return l.append(record{Failure: &failure}) }

// AddEnd appends the reason that the run stopped.
func (l *Log) AddEnd(end End) error { return l.append(record{End: &end}) }

func (l *Log) append(r record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	before := *l.File
	if err := l.File.add(r); err != nil {
		return err
	}
	if _, err := l.out.Write(append(line, '\n')); err != nil {
		*l.File = before
		return fmt.Errorf("cannot save the result: %w; make room, then go on with --resume", err)
	}
	return nil
}

// Close writes the file through to the disk.
func (l *Log) Close() error {
	var err error
	if file, ok := l.out.(*os.File); ok {
		err = file.Sync()
	}
	if l.lock != nil {
		err = errors.Join(err, l.lock.Close())
	}
	return errors.Join(err, l.out.Close())
}
