// Package completions is what the adapters of OpenAI-compatible servers share: choosing a model,
// reading a stream of completions, tokenizing, and building a command line.
package completions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decodebench/decodebench/internal/server"
)

// ModelsPath lists a server's models.
const ModelsPath = "/v1/models"

// A Model is one that a server offers.
type Model struct {
	Name, Owner string
	Context     int // 0 if unknown
}

// FindModel returns the model of the given name, or else the server's only one.
func FindModel(ctx context.Context, s *server.Server, name string) (Model, error) {
	var list struct {
		Data []struct {
			ID            string
			Owner         string `json:"owned_by"`
			MaxModelLen   int    `json:"max_model_len"`
			ContextLength int    `json:"context_length"`
			Meta          struct {
				Context int `json:"n_ctx"`
			}
		}
	}
	if err := s.Get(ctx, ModelsPath, &list); err != nil {
		return Model{}, err
	}
	var names []string
	for _, m := range list.Data {
		if m.ID == name || len(list.Data) == 1 {
			return Model{m.ID, m.Owner, cmp.Or(m.MaxModelLen, m.Meta.Context, m.ContextLength)}, nil
		}
		names = append(names, m.ID)
	}
	switch {
	case len(names) > 0:
		return Model{}, fmt.Errorf("the server has %d models, %.80q; name one with --model", len(names), names[:min(len(names), 20)])
	case name == "":
		return Model{}, errors.New("the server lists no model; name one with --model")
	}
	return Model{Name: name}, nil
}

// Answered reports whether err is a server's refusal with one of the given HTTP statuses.
func Answered(err error, codes ...int) bool {
	var refusal *server.StatusError
	return errors.As(err, &refusal) && slices.Contains(codes, refusal.Code)
}
