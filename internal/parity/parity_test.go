package parity

import (
	"fmt"
	"maps"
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
	meanTolerance, worstTolerance = 0.05, 0.25
	// A trained model must pick llama.cpp's top token this often.
	leastAgreement = 0.98

	short, long = 512, 8192
)

var weightTypes = []string{"f32", "f16", "bf16", "q8_0", "q4_0", "q5_0", "q4_k", "q5_k", "q6_k"}

// contexts returns 512, and also 8k for a main case or when the whole grid is asked for.
func contexts(main bool) []int {
	if main || os.Getenv("DECODEBENCH_TEST_FULL") != "" {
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
	prompts, err := w.Tokenize(t.Context(), e, workloads.Options{Longest: 2 * long})
	testkit.Must(t, err)
	return prompts
}

// passage returns the start of the code workload, one token short of a context so that llama.cpp
// has room to predict.
func passage(t *testing.T, e builtIn, context int) []engine.Token {
	prompt, err := promptsOf(t, e, "code").At(2*long, 0)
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

func compare(t *testing.T, e builtIn, tokens []engine.Token, theirs [][]candidate) (c comparison) {
	t.Helper()
	ours, err := e.Logits(t.Context(), tokens, len(theirs))
	testkit.Must(t, err)
	var positions, values float64
	for i, logits := range ours {
		if theirs[i] == nil {
			continue
		}
		largest, total := slices.Max(logits), 0.0
		for _, logit := range logits {
			total += math.Exp(float64(logit - largest))
		}
		if positions++; logits[theirs[i][0].ID] == largest {
			c.agreement++
		}
		for _, their := range theirs[i] {
			apart := math.Abs(float64(logits[their.ID]-largest) - math.Log(total) - their.Logprob)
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
		tokens := passage(t, e, context)
		c := compare(t, e, tokens, o.likeliest(tokens, positions))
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
		tokens := passage(t, e, short)
		c := compare(t, e, tokens, startOracle(t, right, short).likeliest(tokens, 32))
		if t.Logf("%s: %v", architecture, c); c.withinTolerance("f16") {
			t.Errorf("%s passes with half the RoPE base", architecture)
		}
	}
}

func checkTrained(t *testing.T, model string, contexts []int) {
	const positions = 400
	o, e := startOracle(t, model, long), launch(t, engine.Settings{Model: model, Context: long, KVType: "f16"})
	for _, context := range contexts {
		tokens := passage(t, e, context)
		theirs := o.likeliest(tokens, positions)
		c := compare(t, e, tokens, theirs)
		if t.Logf("%d: %v", context, c); c.agreement >= leastAgreement {
			continue
		}
		itself := agreement(theirs, startOracle(t, model, long, "-fa", "off").likeliest(tokens, positions))
		if t.Logf("%d: llama.cpp agrees with itself at %.1f%%, with flash attention on and off", context, 100*itself); c.agreement < itself {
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
	t.Run("as shipped", func(t *testing.T) { checkTrained(t, model, contexts(true)) })
	for _, quant := range slices.DeleteFunc(slices.Clone(weightTypes), func(q string) bool { return q == "q8_0" }) {
		t.Run(quant, func(t *testing.T) { checkTrained(t, quantized(t, model, quant), contexts(false)) })
	}
}

func TestPublishedModel(t *testing.T) {
	checkTrained(t, quantized(t, testkit.Provided(t, "DECODEBENCH_TEST_MODEL"), "q8_0"), contexts(false))
}

func TestMTPAcceptance(t *testing.T) {
	testkit.NeedEngines(t)
	const samples, tokens, mostApart = 120, 64, 0.03
	model := testmodel.Embedded(t)
	for _, depth := range []int{1, 3} {
		t.Run(fmt.Sprint("draft ", depth), func(t *testing.T) {
			o := startOracle(t, model, long+256, "--spec-type", "draft-mtp", "--spec-draft-n-max", fmt.Sprint(depth), "--spec-draft-p-min", "0")
			e := launch(t, engine.Settings{Model: model, Context: long + 256, KVType: "f16", Drafter: engine.DrafterMTP, Draft: depth})
			prompts := promptsOf(t, e, "code")
			for _, context := range contexts(depth == 3) {
				counts := map[string][2]int{}
				add := func(who string, drafted, accepted int) {
					counts[who] = [2]int{counts[who][0] + drafted, counts[who][1] + accepted}
				}
				for n := range samples {
					prompt, err := prompts.At(context, n)
					testkit.Must(t, err)
					if n == 0 { // llama.cpp takes a checkpoint four tokens before a prompt's end
						_, _, _ = o.speculate(engine.Request{Prompt: prompt.Tokens[:prompt.Prefix+4], MaxTokens: 1})
					}
					request := engine.Request{Prompt: prompt.Tokens, Prefix: prompt.Prefix, MaxTokens: tokens, Temperature: 0.7, Seed: uint32(n), IgnoreEOS: true}
					drafted, accepted, err := o.speculate(request)
					testkit.Must(t, err)
					add("llama.cpp", drafted, accepted)
					_, err = e.Generate(t.Context(), request, func(d engine.Delivery) { add("built-in", d.Drafted, d.Accepted) })
					testkit.Must(t, err)
				}
				var rates []float64
				for _, who := range slices.Sorted(maps.Keys(counts)) {
					rates = append(rates, float64(counts[who][1])/float64(counts[who][0]))
					t.Logf("%d: %s accepts %.1f%% of %d", context, who, 100*rates[len(rates)-1], counts[who][0])
				}
				if !(math.Abs(rates[0]-rates[1]) <= mostApart) {
					t.Errorf("at %d acceptance differs by more than %v", context, mostApart)
				}
			}
		})
	}
}
