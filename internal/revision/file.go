package revision

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Small files are kept in memory, so that editing on does not disturb a build that is yet to come.
const (
	smallBytes = 1 << 20  // each
	keptBytes  = 64 << 20 // in all
)

// A file is one of the checkout's, as it was when it was recorded.
type file struct {
	path    string
	mode    fs.FileMode // a link, executable or plain
	sum     []byte
	content []byte // or a link's target
	origin  string // where to read the content, if it was not kept
}

// record reads a file under top. What it keeps in memory is taken from room.
func record(top, path string, info fs.FileInfo, room *int64) (f file, err error) {
	f = file{path: path, mode: 0o666}
	if info.Mode()&0o100 != 0 {
		f.mode = 0o777
	}
	switch origin := filepath.Join(top, path); {
	case info.Mode().Type() == fs.ModeSymlink:
		var target string
		target, err = os.Readlink(origin)
		f.mode, f.content = fs.ModeSymlink, []byte(target)
	case info.Size() <= min(smallBytes, *room):
		*room -= info.Size()
		f.content, err = os.ReadFile(origin)
	default:
		f.origin = origin
	}
	if err == nil {
		f.sum, err = f.copyTo(io.Discard)
	}
	return f, err
}

// copyTo writes the content, and returns its sum.
func (f file) copyTo(w io.Writer) ([]byte, error) {
	var content io.Reader = bytes.NewReader(f.content)
	if f.origin != "" {
		in, err := os.Open(f.origin)
		if err != nil {
			return nil, err
		}
		defer in.Close()
		content = in
	}
	hash := sha256.New()
	_, err := io.Copy(io.MultiWriter(w, hash), content)
	return hash.Sum(nil), err
}

// place puts the file in a tree, instead of whatever is at its path.
func (f file) place(tree *os.Root) error {
	if err := errors.Join(tree.RemoveAll(f.path), tree.MkdirAll(filepath.Dir(f.path), 0o777)); err != nil {
		return err
	}
	if f.mode == fs.ModeSymlink {
		return tree.Symlink(string(f.content), f.path)
	}
	out, err := tree.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return err
	}
	sum, err := f.copyTo(out)
	if err == nil && !bytes.Equal(sum, f.sum) {
		err = fmt.Errorf("%s changed before it was built; run again, or have git ignore it", f.origin)
	}
	return errors.Join(err, out.Close())
}
