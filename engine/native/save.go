package native

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native/internal/statefile"
	"github.com/decodebench/decodebench/internal/gguf"
)

// fingerprintChunk is how much of the weights is resident at once while they are read.
const fingerprintChunk = 32 << 20

// fingerprintOf tells a model from any that computes other states. Saved files hold it, so what it
// covers must not change: each tensor, and the two numbers of the header that no tensor implies.
func fingerprintOf(file *gguf.File, ropeBase, epsilon float32) (sum [sha256.Size]byte) {
	whole, table := sha256.New(), crc32.MakeTable(crc32.Castagnoli) // a CRC keeps up with the disk
	fmt.Fprintf(whole, "%g %g\n", ropeBase, epsilon)
	byName := func(a, b gguf.Tensor) int { return strings.Compare(a.Name, b.Name) }
	for _, t := range slices.SortedFunc(slices.Values(file.Tensors), byName) {
		var crc uint32
		for chunk := range slices.Chunk(t.Data, fingerprintChunk) {
			crc = crc32.Update(crc, table, chunk)
			file.Evict()
		}
		fmt.Fprintf(whole, "%s %d %v %08x\n", t.Name, t.Type, t.Dims, crc)
	}
	return [sha256.Size]byte(whole.Sum(nil))
}

func (s *session) stateHeader(replyStart int) statefile.Header {
	header := statefile.Header{Model: s.fingerprint(), KVType: uint32(s.kvType), ReplyStart: uint32(replyStart)}
	if s.draftsWithMTP() {
		header.WithMTP = 1
	}
	return header
}

// Save implements [engine.Saver], for any path.
func (s *session) Save(ctx context.Context, path string) (engine.State, error) {
	if err := s.settle(ctx); err != nil {
		return engine.State{}, err
	}
	bytes, err := statefile.Write(path, s.stateHeader(s.replyStart), s.resident, s.sequence.Export)
	return engine.State{Tokens: len(s.resident), Bytes: bytes}, err
}

// Restore implements [engine.Saver]. A file that is refused leaves the state as it was.
func (s *session) Restore(ctx context.Context, path string) (engine.State, error) {
	file, err := statefile.Open(path, s.info.Settings.Context)
	if err != nil {
		return engine.State{}, err
	}
	defer file.Close()
	// With another KV type, or no MTP state where this launch drafts, only the tokens are of use.
	usable := file.Header == s.stateHeader(int(file.ReplyStart))
	switch {
	case file.Model != s.fingerprint():
		return engine.State{}, fmt.Errorf("%s was saved with another model; load that one, or prefill the prompt", path)
	case s.checkTokens(file.Tokens) != nil || usable && file.BodyBytes != s.sequence.ExportedBytes(len(file.Tokens)):
		return engine.State{}, fmt.Errorf("%s %w", path, statefile.ErrDamaged)
	case usable:
		err = s.adopt(file)
	default:
		_, err = s.prefill(ctx, file.Tokens, 0)
	}
	if err != nil {
		return engine.State{}, err
	}
	s.replyStart = int(file.ReplyStart)
	s.checkpoint() // of all that the file holds; a shorter prefix has none unless it had one already
	return engine.State{Tokens: len(s.resident), Bytes: file.Bytes}, nil
}

func (s *session) adopt(file *statefile.File) error {
	s.forgetBeyond(s.sharedWith(file.Tokens))
	if err := s.sequence.Import(file.Body, len(file.Tokens)); err != nil {
		s.rewind(nil)
		return fmt.Errorf("cannot read the state: %w; prefill its prompt", err)
	}
	s.sequence.Recognize(file.Tokens)
	s.resident, s.unfed = append(s.resident[:0], file.Tokens...), nil
	return nil
}
