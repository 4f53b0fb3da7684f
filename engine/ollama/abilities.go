package ollama

import (
	"context"
	"slices"
	"time"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/server"
)

// logDelay bounds the wait for lines that Ollama has written to reach us.
const logDelay = time.Second

// Backends starts Ollama to see which devices it finds. An attached one does not tell, so only the
// CPU is certain.
func (l launcher) Backends(ctx context.Context) ([]string, error) {
	if l.URL != "" {
		return []string{cpu}, nil
	}
	recipe := recipeFor(engine.Target(l), engine.Settings{})
	recipe.Env = append(recipe.Env, "OLLAMA_VULKAN=1")
	s, err := server.Open(ctx, engine.Target(l), engine.Settings{}, recipe)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	for began := time.Now(); libraries(s.Log()) == nil && time.Since(began) < logDelay; {
		time.Sleep(logDelay / 50)
	}
	found := libraries(s.Log())
	return slices.DeleteFunc(slices.Clone(backends), func(name string) bool { return name != cpu && !slices.Contains(found, name) }), nil
}
