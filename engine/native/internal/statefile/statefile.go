// Package statefile is the envelope of a saved state: a header, the tokens, a body and a checksum.
// docs/built-in-engine.md gives the format.
package statefile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/decodebench/decodebench/engine"
)

const (
	magic   = "DBSTATE\n"
	version = 1
	// bufferBytes makes few system calls of a body that comes in small pieces.
	bufferBytes = 1 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Header says what a state is of.
type Header struct {
	Model      [32]byte // a fingerprint of the weights
	KVType     uint32   // as GGUF numbers it
	WithMTP    uint32   // 1 if the body has the MTP block's keys and values
	ReplyStart uint32   // where in the tokens the last reply begins
}

// opening is all that precedes the tokens. Every version starts with its first two fields.
type opening struct {
	Magic   [len(magic)]byte
	Version uint32
	Header
	Tokens uint32
}

// Write saves a state and returns its size. The file at path is replaced whole, or not at all.
func Write(path string, header Header, tokens []engine.Token, body func(io.Writer) error) (int64, error) {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return 0, fmt.Errorf("cannot save the state: %w; choose a folder that exists and can be written", err)
	}
	defer os.Remove(file.Name())
	sum := crc32.New(castagnoli)
	out := bufio.NewWriterSize(io.MultiWriter(file, sum), bufferBytes)
	err = errors.Join(
		binary.Write(out, binary.LittleEndian, opening{[len(magic)]byte([]byte(magic)), version, header, uint32(len(tokens))}),
		binary.Write(out, binary.LittleEndian, tokens), body(out), out.Flush())
	if err == nil {
		err = errors.Join(binary.Write(file, binary.LittleEndian, sum.Sum32()), file.Sync())
	}
	size, _ := file.Seek(0, io.SeekCurrent) // it cannot fail on a plain file
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot save the state: %w; make room, or choose another path", err)
	}
	return size, nil
}

// A File is an open state whose checksum holds.
type File struct {
	Header
	Tokens    []engine.Token
	Body      io.Reader
	BodyBytes int64
	Bytes     int64
	io.Closer
}

// Open checks the whole file before any of it is used. Past mostTokens it is refused unread.
func Open(path string, mostTokens int) (*File, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the state: %w; check the path", err)
	}
	f, err := read(in, mostTokens)
	if err != nil {
		_ = in.Close() // it was only read
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return f, nil
}

// ErrDamaged completes a sentence that begins with the file's name.
var ErrDamaged = errors.New("is damaged or cut short; save the state again, or prefill its prompt")

func read(in *os.File, mostTokens int) (*File, error) {
	var o opening
	err := binary.Read(in, binary.LittleEndian, &o)
	switch {
	case err != nil || string(o.Magic[:]) != magic:
		return nil, errors.New("is not a state that the built-in engine saved; check the path")
	case o.Version > version:
		return nil, fmt.Errorf("has format version %d, and this decodebench reads up to %d; upgrade decodebench", o.Version, version)
	case int64(o.Tokens) > int64(mostTokens):
		return nil, engine.Mark(fmt.Errorf("holds %d tokens, and the allocated context is %d; load with a larger one", o.Tokens, mostTokens), engine.ErrTooLarge)
	}
	size, err := in.Seek(-crc32.Size, io.SeekEnd)
	var stored uint32
	sum := crc32.New(castagnoli)
	if err == nil {
		_, err = io.CopyBuffer(sum, io.NewSectionReader(in, 0, size), make([]byte, bufferBytes))
	}
	if errors.Join(err, binary.Read(in, binary.LittleEndian, &stored)) != nil || stored != sum.Sum32() || o.ReplyStart > o.Tokens {
		return nil, ErrDamaged
	}
	start := int64(binary.Size(o))
	f := &File{
		Header: o.Header, Tokens: make([]engine.Token, o.Tokens), Closer: in, Bytes: size + crc32.Size,
		Body: bufio.NewReaderSize(io.NewSectionReader(in, start, size-start), bufferBytes), BodyBytes: size - start - 4*int64(o.Tokens),
	}
	if binary.Read(f.Body, binary.LittleEndian, f.Tokens) != nil {
		return nil, ErrDamaged
	}
	return f, nil
}
