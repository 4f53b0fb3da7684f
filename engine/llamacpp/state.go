package llamacpp

import (
	"context"
	"path/filepath"

	"github.com/decodebench/decodebench/engine"
)

// Save implements [engine.Saver]. The server never holds a reply's last token, which the next
// prompt brings.
func (s *session) Save(ctx context.Context, path string) (engine.State, error) {
	return s.slot(ctx, "save", path)
}

// Restore implements [engine.Saver].
func (s *session) Restore(ctx context.Context, path string) (engine.State, error) {
	return s.slot(ctx, "restore", path)
}

func (s *session) slot(ctx context.Context, action, path string) (engine.State, error) {
	if s.stateFolder == "" || filepath.Dir(path) != s.stateFolder {
		return engine.State{}, engine.Unsupported("llama-server's state is saved only where decodebench starts it, with one slot and no --slot-save-path of your own")
	}
	var reply struct {
		Saved    int   `json:"n_saved"`
		Restored int   `json:"n_restored"`
		Written  int64 `json:"n_written"`
		Read     int64 `json:"n_read"`
	}
	err := s.Post(ctx, "/slots/0?action="+action, map[string]string{"filename": filepath.Base(path)}, &reply)
	return engine.State{Tokens: reply.Saved + reply.Restored, Bytes: reply.Written + reply.Read}, err
}
