// Package textfile reads text files as people's editors and shells save them, and makes text safe to print.
package textfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/decodebench/decodebench/internal/units"
)

// ErrNotText is wrapped by the error for a binary file, or one in a legacy encoding.
var ErrNotText = errors.New("is not UTF-8 or UTF-16 text; save it as UTF-8")

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decoder returns r as UTF-8: a byte order mark is dropped, and UTF-16 that has one is converted.
func Decoder(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	if first, err := buffered.Peek(1); err == nil && first[0] < utf8.RuneSelf { // no mark, so a large file need not be copied
		return buffered
	}
	return transform.NewReader(buffered, unicode.BOMOverride(encoding.Nop.NewDecoder()))
}

// Read returns a file's text in UTF-8 with LF line ends. It refuses a file of over limit bytes.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist; check the path", path)
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return "", fmt.Errorf("%s is a folder; name a file", path)
	} else if err == nil && info.Size() > limit {
		return "", tooLarge(path, limit)
	}
	return ReadFrom(file, path, limit)
}

// ReadFrom is Read for a stream, which errors call by name.
func ReadFrom(r io.Reader, name string, limit int64) (string, error) {
	limited := &io.LimitedReader{R: r, N: limit + 1} // a pipe has no size to ask for
	data, err := io.ReadAll(Decoder(limited))
	switch {
	case err != nil:
		return "", err
	case limited.N == 0:
		return "", tooLarge(name, limit)
	case !utf8.Valid(data) || strings.ContainsRune(string(data), 0):
		return "", fmt.Errorf("%s %w", name, ErrNotText)
	}
	return lineEnds.Replace(string(data)), nil
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is over the limit of %s; use a smaller file", name, units.Bytes(limit))
}
