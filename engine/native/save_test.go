package native

import (
	"bytes"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
)

var newSamples = flag.Bool("new-samples", false, "write the samples of a new version of the state format")

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return data
}

// The samples are of a model with seeded weights, so a change in what the seed gives shows here too.
func TestStatesOfFormatVersion1StillOpen(t *testing.T) {
	small := testmodel.Small(shape.Qwen35)
	small.ValueHeads, small.KeyHeads = 1, 1
	model, prompt := testmodel.Write(t, small, "f16"), []engine.Token{40, 900, 42, 7, 1500}
	for _, kvType := range []string{"f16", "q8_0"} {
		settings, sample := settingsFor(model, engine.DrafterMTP, 2), filepath.Join("testdata", "v1-"+kvType+".state")
		settings.KVType = kvType
		next := engine.Request{Prompt: []engine.Token{8}, MaxTokens: 1, LogProbs: 1}
		s := launch(t, settings)
		if generate(t, s, sampled(prompt, 0)); *newSamples {
			_, err := s.Save(t.Context(), sample)
			testkit.Must(t, err)
		}
		want, _ := collect(t, s.Continue, next)

		s, again := launch(t, settings), filepath.Join(t.TempDir(), "again")
		_, err := s.Restore(t.Context(), sample)
		testkit.Must(t, err)
		_, err = s.Save(t.Context(), again)
		testkit.Must(t, err)
		got, _ := collect(t, s.Continue, next)
		if !bytes.Equal(read(t, again), read(t, sample)) || !slices.Equal(got.ids, want.ids) || math.Abs(float64(got.logProbs[0][0].Value-want.logProbs[0][0].Value)) > 0.05 {
			t.Errorf("%s: it goes on with %v, want %v, or is saved again as other bytes", kvType, got.logProbs, want.logProbs)
		}
	}
}

func TestABadStateIsRefusedAndNothingIsLost(t *testing.T) {
	s, path := launch(t, settingsFor(testmodel.Embedded(t), engine.DrafterMTP, 2)), filepath.Join(t.TempDir(), "state")
	savedBy := func(s *session, tokens int) []byte {
		generate(t, s, sampled(slices.Repeat([]engine.Token{40}, tokens), 2))
		_, err := s.Save(t.Context(), path)
		testkit.Must(t, err)
		return read(t, path)
	}
	roomy := s.info.Settings
	roomy.Context = 1024
	long, foreign := savedBy(launch(t, roomy), 700), savedBy(launch(t, settingsFor(testmodel.Write(t, testmodel.Small(shape.Qwen35), "q8_0"), "", 0)), 3)
	good := savedBy(s, 9)
	flipped := func(at int) []byte { return slices.Concat(good[:at], []byte{good[at] ^ 2}, good[at+1:]) }
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{nil, "not a state"}, {[]byte("hello, this is a text file of sixty-four bytes or more, and no more than that"), "not a state"},
		{flipped(8), "format version 3"}, {flipped(len(good) / 2), "damaged"}, {flipped(50), "damaged"}, {good[:len(good)-9], "damaged"},
		{foreign, "another model"}, {long, "holds 702 tokens"},
	} {
		if _, err := s.Restore(t.Context(), testkit.File(t, "bad", string(c.content))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if _, err := s.Save(t.Context(), filepath.Dir(path)); err == nil {
		t.Error("a folder was replaced")
	}
	_, err := s.Save(t.Context(), path)
	testkit.Must(t, err)
	left, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "..", ".*"))
	if !bytes.Equal(read(t, path), good) || len(left) > 0 {
		t.Errorf("the refusals changed the state, or a failed save left %v", left)
	}
}

func TestAStateOfAnotherKVTypeIsPrefilledAgain(t *testing.T) {
	settings, path := settingsFor(testmodel.Embedded(t), "", 0), filepath.Join(t.TempDir(), "state")
	s, prompt := launch(t, settings), []engine.Token{40, 900, 42, 7}
	generate(t, s, sampled(prompt, 0))
	_, err := s.Save(t.Context(), path)
	testkit.Must(t, err)
	settings.KVType = "q8_0"
	restored, fresh := launch(t, settings), launch(t, settings)
	_, err = restored.Restore(t.Context(), path)
	testkit.Must(t, err)
	got, _ := collect(t, restored.Continue, engine.Request{MaxTokens: 1, LogProbs: 5})
	if want, _ := generate(t, fresh, engine.Request{Prompt: prompt, MaxTokens: 1, LogProbs: 5}); !slices.Equal(got.logProbs[0], want.logProbs[0]) {
		t.Errorf("got %v, want %v", got.logProbs, want.logProbs)
	}
}

// With a large vocabulary, a token can be drafted because the sequence holds it.
func TestARestoredStateDraftsFromTheTokensThatItHolds(t *testing.T) {
	settings, path := settingsFor(testmodel.Embedded(t), engine.DrafterMTP, 3), filepath.Join(t.TempDir(), "state")
	saved, restored := launch(t, settings), launch(t, settings)
	saved.sequence.DraftFrom(256, 256)
	restored.sequence.DraftFrom(256, 256)
	generate(t, saved, sampled(promptsOf(t, saved, "code", 400)(0).Tokens, 0))
	_, err := saved.Save(t.Context(), path)
	testkit.Must(t, err)
	_, err = restored.Restore(t.Context(), path)
	testkit.Must(t, err)
	want, _ := collect(t, saved.Continue, sampled(nil, 64))
	if got, _ := collect(t, restored.Continue, sampled(nil, 64)); got.drafted != want.drafted || got.accepted != want.accepted {
		t.Errorf("it accepts %d of %d drafts, want %d of %d", got.accepted, got.drafted, want.accepted, want.drafted)
	}
}
