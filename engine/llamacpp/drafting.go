package llamacpp

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/shape"
)

// lookupTokens is how many tokens must match for an n-gram draft, as in the built-in engine.
const lookupTokens = "2"

// shapeOf reads a model's header. It is the zero Shape if that cannot be done.
func shapeOf(path string) shape.Shape {
	file, err := gguf.Open(path)
	if err != nil {
		return shape.Shape{}
	}
	defer file.Close()
	s, _ := shape.Read(file.Metadata) // the server says what is wrong with it
	return s
}

// addDrafting turns speculation on. The least probability of a draft is always set to 0: a higher
// one cuts drafts short, which raises the acceptance rate.
func (a *arguments) addDrafting(s engine.Settings) error {
	if s.Draft == 0 {
		return nil
	}
	if model := shapeOf(s.Model); s.Drafter == engine.DrafterMTP && model.Layers > 0 && model.MTPLayers == 0 {
		return engine.Unsupported("%s has no MTP block; use --drafter ngram, or a file with MTP", filepath.Base(s.Model))
	}
	if path, ok := strings.CutPrefix(s.Drafter, engine.DrafterModel); ok {
		a.add("-md --model-draft", path)
	}
	if a.says("--spec-type", "n_max") {
		return a.addStage(s)
	}
	depth := strconv.Itoa(s.Draft)
	switch {
	case s.Drafter == engine.DrafterMTP && a.says("--spec-type", "draft-mtp"):
		a.add("--spec-type", "draft-mtp")
	case s.Drafter == engine.DrafterNgram && a.says("--spec-type", "ngram-simple"):
		a.add("--spec-type", "ngram-simple")
		a.add("--spec-ngram-simple-size-n --spec-ngram-size-n", lookupTokens)
		a.add("--spec-ngram-simple-size-m --spec-ngram-size-m", strconv.Itoa(max(2, s.Draft)))
	case hasDraftModel(s) && a.says("--spec-type", "draft-simple"):
		a.add("--spec-type", "draft-simple")
	case !hasDraftModel(s) || !a.has("-md"):
		return lacksDrafter(s)
	}
	a.add("--spec-draft-n-max --draft-max --draft", depth)
	a.add("--spec-draft-n-min --draft-min", "0")
	a.add("--spec-draft-p-min --draft-p-min", "0")
	return nil
}

// addStage says the same in ik_llama.cpp's way.
func (a *arguments) addStage(s engine.Settings) error {
	kind, more := map[string]string{engine.DrafterMTP: "mtp", engine.DrafterNgram: "ngram-simple"}[s.Drafter], "p_min=0.0"
	if hasDraftModel(s) {
		kind = "draft"
	} else if s.Drafter == engine.DrafterNgram {
		more = fmt.Sprintf("ngram_size_n=%s,ngram_size_m=%d", lookupTokens, max(2, s.Draft))
	}
	if kind == "" || !a.says("--spec-type", kind) {
		return lacksDrafter(s)
	}
	a.add("--spec-type", fmt.Sprintf("%s:n_max=%d,n_min=0,%s", kind, s.Draft, more))
	return nil
}

func lacksDrafter(s engine.Settings) error {
	return engine.Unsupported("this llama-server cannot draft with %s; use a newer build, or another --drafter", s.Drafter)
}
