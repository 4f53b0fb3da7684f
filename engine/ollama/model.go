package ollama

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/decodebench/decodebench/engine"
)

// A model is what Ollama says of one that it has.
type model struct {
	name, digest, quantization string
	limit                      int // of the context; 0 if unknown
	thinks, recurrent          bool
}

// A resident is an entry of /api/ps. One of /api/tags has the same shape.
type resident struct {
	Name, Digest string
	Size         int64
	SizeVRAM     int64     `json:"size_vram"`
	Context      int       `json:"context_length"`
	Expires      time.Time `json:"expires_at"`
	RemoteHost   string    `json:"remote_host"`
}

func (o *instance) list(ctx context.Context, path string) ([]resident, error) {
	var reply struct{ Models []resident }
	err := o.Get(ctx, path, &reply)
	return reply.Models, err
}

// find returns the model that a name stands for, or nil. As in Ollama, the tag may be left out.
func find(models []resident, name string) *resident {
	at := slices.IndexFunc(models, func(m resident) bool {
		return strings.EqualFold(m.Name, name) || strings.EqualFold(m.Name, name+":latest")
	})
	if at < 0 {
		return nil
	}
	return &models[at]
}

func names(models []resident) string {
	var all []string
	for _, m := range models {
		all = append(all, m.Name)
	}
	if len(all) == 0 {
		return "none"
	}
	return strings.Join(all, ", ")
}

// pick returns the named model, or else the only one loaded, or else the only one installed.
func pick(name string, installed, loaded []resident) (*resident, error) {
	switch {
	case name != "":
	case len(loaded) == 1:
		name = loaded[0].Name
	case len(installed) == 1:
		name = installed[0].Name
	case len(installed) == 0:
		return nil, errors.New("this Ollama has no model; get one with `ollama pull`")
	default:
		return nil, fmt.Errorf("this Ollama has several models (%s); name one with --model", names(installed))
	}
	switch chosen := find(installed, name); {
	case chosen == nil && isFile(name):
		return nil, fmt.Errorf("an attached Ollama cannot be given a file; name one of its models (%s), or give its program in place of the URL", names(installed))
	case chosen == nil:
		return nil, fmt.Errorf("this Ollama has no model %q (it has %s); get it with `ollama pull %s`", name, names(installed), name)
	case chosen.RemoteHost != "":
		return nil, engine.Unsupported("Ollama runs %s on another host; name a local model", chosen.Name)
	default:
		return chosen, nil
	}
}

// choose settles on a model, and notes how it is loaded now.
func (o *instance) choose(ctx context.Context, name string) error {
	installed, err := o.list(ctx, "/api/tags")
	if err != nil {
		return err
	}
	loaded, err := o.list(ctx, "/api/ps")
	if err != nil {
		return err
	}
	chosen, err := pick(name, installed, loaded)
	if err != nil {
		return err
	}
	var shown struct {
		Capabilities []string
		Header       map[string]any `json:"model_info"`
		Details      struct {
			Quantization string `json:"quantization_level"`
		}
	}
	if err := o.Post(ctx, "/api/show", map[string]string{"model": chosen.Name}, &shown); err != nil {
		return o.refusal(err)
	}
	architecture, _ := shown.Header["general.architecture"].(string)
	limit, _ := shown.Header[architecture+".context_length"].(float64)
	o.found, o.model = find(loaded, chosen.Name), model{
		name: chosen.Name, digest: chosen.Digest, quantization: shown.Details.Quantization, limit: int(limit),
		thinks:    slices.Contains(shown.Capabilities, "thinking"),
		recurrent: shown.Header[architecture+".ssm.state_size"] != nil || shown.Header[architecture+".shortconv.l_cache"] != nil,
	}
	return nil
}
