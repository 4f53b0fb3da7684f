package parity

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/engine/native"
	"github.com/decodebench/decodebench/internal/gguf"
	"github.com/decodebench/decodebench/internal/host"
	"github.com/decodebench/decodebench/internal/shape"
	"github.com/decodebench/decodebench/internal/testkit"
	"github.com/decodebench/decodebench/internal/testmodel"
	"github.com/decodebench/decodebench/workloads"
)

const (
	// Log-probabilities of random weights, whose logits have a standard deviation of 1, may differ
	// by this much on average, and by this much anywhere. A q8_0 KV cache doubles both, since each
	// engine rounds it in its own way.
	meanTolerance, worstTolerance = 0.05, 0.4
	// A trained model must pick llama.cpp's top token this often.
	leastAgreement = 0.98

	short, long = 512, 8192

	fullVariable = "DECODEBENCH_TEST_FULL"
)

var allTexts = []string{"code", "prose", "tools"}

var weightTypes = []string{"f32", "f16", "bf16", "q8_0", "q4_0", "q5_0", "q4_k", "q5_k", "q6_k"}

// contexts returns 512, and also 8k for a main case or when the whole grid is asked for.
func contexts(main bool) []int {
	if main || os.Getenv(fullVariable) != "" {
		return []int{short, long}
	}
	return []int{short}
}

type builtIn interface {
	engine.Engine
	engine.Tokenizer
	engine.Scorer
}

func launch(t *testing.T, settings engine.Settings) builtIn {
	t.Helper()
	settings.Backend, settings.Threads, settings.Checkpoints = "cpu", host.DefaultThreads(), 1
	e, err := native.Launcher{}.Launch(t.Context(), settings)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, e.Close()) })
	return e.(builtIn)
}

func promptsOf(t *testing.T, e builtIn, workload string) *workloads.Prompts {
	t.Helper()
	w, err := workloads.Load(workload)
	testkit.Must(t, err)
	prompts, err := w.Tokenize(t.Context(), e, workloads.Options{Longest: 4 * long})
	testkit.Must(t, err)
	return prompts
}

// passage returns the start of a workload, one token short of a context so that llama.cpp
// has room to predict.
func passage(t *testing.T, e builtIn, workload string, context int) []engine.Token {
	prompt, err := promptsOf(t, e, workload).At(4*long, 0)
	testkit.Must(t, err)
	return prompt.Tokens[:context-1]
}

// A comparison is of one engine's predictions against another's, over teacher-forced positions.
type comparison struct{ agreement, mean, worst float64 }

func (c comparison) String() string {
	return fmt.Sprintf("same top token %.1f%%, log-probabilities apart by %.4f on average and %.4f at most", 100*c.agreement, c.mean, c.worst)
}

func (c comparison) withinTolerance(kvType string) bool {
	factor := map[string]float64{"f16": 1, "q8_0": 2}[kvType]
	return c.mean <= factor*meanTolerance && c.worst <= factor*worstTolerance
}

func compare(t *testing.T, e builtIn, theirs [][]candidate, passages ...[]engine.Token) (c comparison) {
	t.Helper()
	var ours [][]float32
	for _, tokens := range passages {
		logits, err := e.Logits(t.Context(), tokens, len(theirs)/len(passages))
		testkit.Must(t, err)
		ours = append(ours, logits...)
	}
	var positions, values float64
	for i, logits := range ours {
		if theirs[i] == nil {
			continue
		}
		largest, normalizer := slices.Max(logits), logNormalizer(logits)
		if positions++; logits[theirs[i][0].ID] == largest {
			c.agreement++
		}
		for _, their := range theirs[i] {
			apart := math.Abs(float64(logits[their.ID]) - normalizer - their.Logprob)
			c.mean, c.worst, values = c.mean+apart, max(c.worst, apart), values+1
		}
	}
	if positions < 0.75*float64(len(theirs)) {
		t.Fatalf("llama-server scored only %v of %d positions", positions, len(theirs))
	}
	return comparison{c.agreement / positions, c.mean / values, c.worst}
}

func checkRandomWeights(t *testing.T, model, kvType string, contexts []int) {
	const positions = 32
	o, e := startOracle(t, model, long, "-ctk", kvType, "-ctv", kvType), launch(t, engine.Settings{Model: model, Context: long, KVType: kvType})
	for _, context := range contexts {
		tokens := passage(t, e, "code", context)
		c := compare(t, e, o.likeliest(positions, tokens), tokens)
		if t.Logf("%d: %v", context, c); !c.withinTolerance(kvType) {
			t.Errorf("at %d the engines are further apart than the tolerance", context)
		}
	}
}

func TestRandomWeightsOfEachArchitectureAndType(t *testing.T) {
	testkit.NeedEngines(t)
	for _, architecture := range testmodel.Architectures {
		for _, quant := range weightTypes {
			t.Run(architecture+"/"+quant, func(t *testing.T) {
				checkRandomWeights(t, testmodel.Write(t, testmodel.Small(architecture), quant), "f16", contexts(quant == "q8_0"))
			})
		}
		t.Run(architecture+"/q8_0 KV", func(t *testing.T) {
			checkRandomWeights(t, testmodel.Write(t, testmodel.Small(architecture), "q8_0"), "q8_0", contexts(false))
		})
	}
}

func TestHybridsOfEachDepth(t *testing.T) {
	testkit.NeedEngines(t)
	for _, attentionLayers := range []int{1, 6, 7, 11} {
		t.Run(fmt.Sprint(attentionLayers, " attention layers"), func(t *testing.T) {
			model := testmodel.Small(shape.Qwen35)
			model.Layers, model.AttentionInterval = 4*attentionLayers, 4
			model.Width, model.FeedForward, model.Heads, model.KVHeads, model.HeadSize = 64, 64, 2, 1, 32
			model.KeyHeads, model.ValueHeads, model.StateSize = 2, 6, 32
			checkRandomWeights(t, testmodel.Write(t, model, "f32"), "f16", contexts(attentionLayers == 7))
		})
	}
}

// The tolerance must be tight enough to see a fault that shows only in attention.
func TestToleranceCatchesAWrongRoPEBase(t *testing.T) {
	testkit.NeedEngines(t)
	for _, architecture := range testmodel.Architectures {
		right := testmodel.Write(t, testmodel.Small(architecture), "q8_0")
		e := launch(t, engine.Settings{Context: short, KVType: "f16", Model: testmodel.Edit(t, right, func(m gguf.Metadata, all []gguf.Tensor) []gguf.Tensor {
			m[architecture+".rope.freq_base"] = float32(5e4)
			return all
		})})
		tokens := passage(t, e, "code", short)
		c := compare(t, e, startOracle(t, right, short).likeliest(32, tokens), tokens)
		if t.Logf("%s: %v", architecture, c); c.withinTolerance("f16") {
			t.Errorf("%s passes with half the RoPE base", architecture)
		}
	}
}

// checkTrained scores so many positions at the end of a passage of each workload in texts.
func checkTrained(t *testing.T, model string, positions int, contexts []int, texts ...string) {
	o, e := startOracle(t, model, long), launch(t, engine.Settings{Model: model, Context: long, KVType: "f16"})
	for _, context := range contexts {
		var passages [][]engine.Token
		for _, workload := range texts {
			passages = append(passages, passage(t, e, workload, context))
		}
		theirs := o.likeliest(positions, passages...)
		c := compare(t, e, theirs, passages...)
		if t.Logf("%d: %v", context, c); c.agreement >= leastAgreement {
			continue
		}
		// Its flash attention sums in half precision, and the other kind does not.
		other := startOracle(t, model, long, "-fa", "off").likeliest(positions, passages...)
		itself, second := agreement(theirs, other), compare(t, e, other, passages...)
		t.Logf("%d: with -fa off: %v; llama.cpp agrees with itself at %.1f%%", context, second, 100*itself)
		if max(c.agreement, second.agreement) < min(itself, leastAgreement) {
			t.Errorf("at %d the top token agrees too seldom", context)
		}
	}
}

func agreement(a, b [][]candidate) float64 {
	var same, both float64
	for i := range a {
		if a[i] != nil && b[i] != nil {
			if both++; a[i][0].ID == b[i][0].ID {
				same++
			}
		}
	}
	return same / both
}

// quantized has llama.cpp convert every matrix that it can to a type.
func quantized(t *testing.T, model, quant string) string {
	path := filepath.Join(t.TempDir(), quant+".gguf")
	if out, err := exec.Command(testkit.Program(t, "llama-quantize"), "--allow-requantize", "--pure", model, path, strings.ToUpper(quant)).CombinedOutput(); err != nil {
		t.Fatalf("llama-quantize: %v\n%s", err, out)
	}
	return path
}

func TestEmbeddedModelInEachType(t *testing.T) {
	testkit.NeedEngines(t)
	model := testmodel.Embedded(t)
	t.Run("as shipped", func(t *testing.T) { checkTrained(t, model, 400, contexts(true), allTexts...) })
	for _, quant := range slices.DeleteFunc(slices.Clone(weightTypes), func(q string) bool { return q == "q8_0" }) {
		t.Run(quant, func(t *testing.T) { checkTrained(t, quantized(t, model, quant), 400, contexts(false), allTexts...) })
	}
}

// llama.cpp takes minutes to prefill 8k of this model, so there is one passage.
func TestPublishedModel(t *testing.T) {
	checkTrained(t, testkit.Provided(t, "DECODEBENCH_TEST_MODEL"), 300, contexts(false), "code")
}
