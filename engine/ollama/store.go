package ollama

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
)

const importedName = "decodebench"

// An imported is a GGUF file, linked into a temporary store of its own.
type imported struct {
	store  string
	hasMTP bool
	chat   chat
}

// isFile tells the path of a model from a name such as hf.co/OWNER/REPO:QUANT.
func isFile(model string) bool {
	info, err := os.Stat(model)
	return err == nil && info.Mode().IsRegular() || filepath.IsAbs(model) || strings.HasSuffix(model, ".gguf")
}

// importFile writes the store itself. Ollama's own import would change the file's time, guess at
// its chat template, and in later versions copy it.
func importFile(path string) (*imported, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := gguf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if len(file.Paths) > 1 {
		return nil, engine.Unsupported("Ollama does not load a split GGUF; join the parts with llama-gguf-split --merge")
	}
	store, err := os.MkdirTemp("", "decodebench-ollama-")
	if err != nil {
		return nil, fmt.Errorf("no folder for Ollama's store: %w; check TMPDIR", err)
	}
	architecture := gguf.Value(file.Metadata, "general.architecture", "")
	if err := writeStore(store, path, architecture); err != nil {
		_ = os.RemoveAll(store) // the first failure says more
		return nil, fmt.Errorf("the model cannot be linked into %s: %w; put the temporary folder on the model's drive", store, err)
	}
	return &imported{
		store: store, hasMTP: file.Metadata.Int(architecture+".nextn_predict_layers", 0) > 0, chat: chatOf(file.Metadata),
	}, nil
}

// A layer is a manifest's reference to a blob.
type layer struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int64  `json:"size"`
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (l layer) path(store string) string {
	return filepath.Join(store, "blobs", strings.Replace(l.Digest, ":", "-", 1))
}

func writeStore(store, path, architecture string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	facts, err := json.Marshal(map[string]any{"model_format": "gguf", "model_family": architecture, "model_families": []string{architecture}})
	if err != nil {
		return err
	}
	config := layer{"application/vnd.docker.container.image.v1+json", digest(facts), int64(len(facts))}
	// Ollama checks a digest only when it downloads, so the path's will do for the content's.
	weights := layer{"application/vnd.ollama.image.model", digest([]byte(path)), info.Size()}
	manifest, err := json.Marshal(map[string]any{
		"schemaVersion": 2, "mediaType": "application/vnd.docker.distribution.manifest.v2+json", "config": config, "layers": []layer{weights},
	})
	if err != nil {
		return err
	}
	err = errors.Join(
		write(config.path(store), facts),
		write(filepath.Join(store, "manifests", "registry.ollama.ai", "library", importedName, "latest"), manifest))
	if err != nil || os.Symlink(path, weights.path(store)) == nil {
		return err
	}
	return os.Link(path, weights.path(store)) // Windows keeps symbolic links for administrators
}

func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
