package models

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"os"
)

// Embedded is the MODEL that ships in the binary. docs/embedded-model.md describes it.
const Embedded = "embedded"

const embeddedName = "decodebench-4m"

//go:embed decodebench-4m.gguf
var embedded []byte

// embeddedPath puts the model in the cache, where any engine can open it.
func embeddedPath() (string, error) {
	sum := sha256.Sum256(embedded)
	path, err := cachePath(fmt.Sprintf("%s-%x.gguf", embeddedName, sum[:6]))
	if err != nil {
		return "", err
	}
	if cached, _ := os.ReadFile(path); bytes.Equal(cached, embedded) {
		return path, nil
	}
	return path, store(path, func(w io.Writer) error {
		_, err := w.Write(embedded)
		return err
	})
}
