package imports

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/redact"
	"github.com/decodebench/decodebench/results"
)

// longNames are the columns of JSON and CSV that Markdown shortens.
var longNames = map[string]string{
	"ngl": "n_gpu_layers", "sm": "split_mode", "nkvo": "no_kv_offload", "fa": "flash_attn", "mmap": "use_mmap", "embd": "embeddings",
	"nopo": "no_op_offload", "ts": "tensor_split", "ot": "tensor_buft_overrides", "dev": "devices",
	"mla": "mla_attn", "amb": "attn_max_batch", "rtr": "repack", "fmoe": "fused_moe",
}

// backendFlags are the columns that say, in builds of before "backends", what was compiled in.
var backendFlags = []string{"cuda", "metal", "vulkan", "sycl", "opencl", "kompute"}

// notSettings are figures, and what has a field of its own. Every other column is a setting.
var notSettings = slices.Concat(backendFlags, strings.Fields(`build_commit build_number cpu_info gpu_info backend backends gpu_blas blas rpc rpc_servers
	model model_filename model_type model_size model_n_params size params threads n_threads type_k type_v f16_kv
	test n_prompt n_gen n_depth test_time timestamp avg_ns stddev_ns avg_ts stddev_ts samples_ns samples_ts t_s
	pp tg n_kv n_kv_max t_pp t_tg speed_pp speed_tg t_pp_s t_tg_s s_pp_t_s s_tg_t_s`))

// A benchTest is a row's work: so many prompt tokens and then so many generated, after depth others.
type benchTest struct{ prompt, generated, depth int }

var (
	benchLabel = regexp.MustCompile(`^(?:pp(\d{1,9}))?\+?(?:tg(\d{1,9}))?(?:@d(\d{1,9}))?$`)
	// afterPrompt is ik_llama.cpp's test whose prompt is not timed.
	afterPrompt = regexp.MustCompile(`^tg(\d{1,9})@pp(\d{1,9})$`)
)

func atoi(digits string) int { n, _ := strconv.Atoi(digits); return n } // 0 for a group that did not match

func testOf(x *row) benchTest {
	label := strings.ToLower(spacing.Replace(x.text("test")))
	if match := afterPrompt.FindStringSubmatch(label); match != nil {
		return benchTest{0, atoi(match[1]), atoi(match[2])}
	}
	if x.has("n_gen") {
		return benchTest{x.needed("n_prompt"), x.needed("n_gen"), max(0, x.count("n_depth"))}
	}
	match := benchLabel.FindStringSubmatch(label)
	if label == "" || match == nil {
		x.fail("the test %.40q is not like pp512, tg128 or tg128 @ d4096; take this row out", x.text("test"))
		return benchTest{}
	}
	return benchTest{atoi(match[1]), atoi(match[2]), atoi(match[3])}
}

func readLlamaBench(r *reader, rows []*row) {
	type prefill struct {
		tokens int
		speed  *float64
	}
	prefills, cells, mixed := map[string]prefill{}, map[*measurement]string{}, 0
	for _, x := range rows {
		test, m := testOf(x), r.addLlamaCpp(x)
		m.Context, m.when = test.depth, r.timeOf(x, "test_time")
		mean, deviation := x.figure("avg_ts", "t_s")
		alike := fmt.Sprintf("%#v", []any{m.run, m.Cell, m.settings, x.text("model_size", "size")})
		if test.prompt == 0 && test.generated > 0 {
			var repetitions []float64
			x.decode("samples_ts", &repetitions)
			x.setSpeed(&m.ImportedFigures, mean, cmp.Or(deviation, x.number("stddev_ts")), repetitions)
			x.checkAgainstTime(m.DecodeTPS, test.generated, "avg_ns", 1e-9)
			m.settings["tokens"], cells[m] = strconv.Itoa(test.generated), alike
			continue
		}
		if r.measurements = r.measurements[:len(r.measurements)-1]; test.generated > 0 {
			mixed++
		} else if test.prompt > prefills[alike].tokens {
			prefills[alike] = prefill{test.prompt, mean}
		}
	}
	used := map[string]bool{}
	for m, alike := range cells {
		if m.PrefillTPS = prefills[alike].speed; m.PrefillTPS != nil {
			used[alike] = true
		}
	}
	if mixed > 0 {
		r.note("Tests such as pp512+tg128 time prefill and decoding together, and are left out: %d.", mixed)
	}
	if unused := len(rows) - len(cells) - mixed - len(used); unused > 0 {
		r.note("Prompt tests are left out where no tg test has their settings and depth, or a longer prompt has: %d.", unused)
	}
}

// checkAgainstTime catches a speed whose decimal point a spreadsheet took for a thousands separator.
func (x *row) checkAgainstTime(speed float64, tokens int, column string, seconds float64) {
	const mostApart = 30 // a mean of speeds is not the speed of the mean time
	if elapsed, err := strconv.ParseFloat(x.text(column), 64); err == nil && elapsed > 0 && speed*elapsed*seconds > mostApart*float64(tokens) {
		x.fail("a speed of %g does not fit %d tokens in the time in %s; a spreadsheet may have lost a decimal point, so import the tool's own file", speed, tokens, column)
	}
}

func readSweepBench(r *reader, rows []*row) {
	for _, x := range rows {
		m, tokens := r.addLlamaCpp(x), x.needed("tg")
		m.Context, m.AllocatedContext, m.settings["tokens"] = x.needed("n_kv"), max(0, x.count("n_kv_max")), strconv.Itoa(tokens)
		m.PrefillTPS = x.number("speed_pp", "s_pp_t_s")
		x.setSpeed(&m.ImportedFigures, x.number("speed_tg", "s_tg_t_s"), nil, nil)
		x.checkAgainstTime(m.DecodeTPS, tokens, x.column("t_tg", "t_tg_s"), 1)
	}
}

// addLlamaCpp starts a cell with what llama.cpp's own tools have in common.
func (r *reader) addLlamaCpp(x *row) *measurement {
	m := r.add(x, cmp.Or(withoutFolders(x.text("model_filename")), x.text("model_type", "model")))
	m.Engine, m.engine, m.cpu, m.gpu = launch.LlamaCpp, "llama.cpp", x.text("cpu_info"), x.text("gpu_info")
	if m.version = x.text("build_commit"); x.count("build_number") > 0 {
		m.version = strings.TrimSuffix(fmt.Sprintf("b%d-%s", x.count("build_number"), m.version), "-")
	}
	m.Workload, m.Drafter, m.Draft, m.Threads = "random tokens", engine.DrafterNone, 0, results.Count(x.count("n_threads", "threads"))
	m.parameters, _ = strconv.Atoi(x.text("model_n_params")) // unknown, once a spreadsheet has rounded it
	for column, value := range x.fields {
		if value != "" && !slices.Contains(notSettings, column) && !strings.Contains(column, "mib") {
			m.settings[cmp.Or(longNames[column], column)] = setting(column, value)
		}
	}
	m.Backend, m.KVType = backendOf(x, m.settings), kvTypeOf(x)
	return m
}

// setting writes a value as every format of the tool's would.
func setting(column, value string) string {
	if digit, isBoolean := map[string]string{"true": "1", "false": "0"}[strings.ToLower(value)]; isBoolean {
		return digit
	} else if n, err := strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64); err == nil && column != "ser" {
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	return redact.Value(column, value)
}

// backendOf returns the GPU backend of a build, unless no layer was given to it.
func backendOf(x *row, settings map[string]string) string {
	names := strings.Split(strings.ToLower(x.text("backends", "backend")), ",")
	if names[0] == "" {
		if !x.has("cuda") {
			return results.Unknown
		}
		names = slices.DeleteFunc(slices.Clone(backendFlags), func(flag string) bool { return setting(flag, x.text(flag)) != "1" })
	}
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "cpu" && name != "rpc" && !strings.HasSuffix(name, "blas") && settings["n_gpu_layers"] != "0" {
			return cmp.Or(map[string]string{"mtl": "metal", "hip": "rocm"}[name], name)
		}
	}
	if slices.Contains(names, "rpc") && settings["n_gpu_layers"] != "0" { // the layers may have been anywhere
		return results.Unknown
	}
	return "cpu"
}

func kvTypeOf(x *row) string {
	if !x.has("t_s") && !x.has("type_k") {
		return cmp.Or(map[string]string{"1": "f16", "0": "f32"}[setting("f16_kv", x.text("f16_kv"))], results.Unknown)
	}
	// Markdown has a column only for a setting that is not the default.
	k, v := strings.ToLower(cmp.Or(x.text("type_k"), "f16")), strings.ToLower(cmp.Or(x.text("type_v"), "f16"))
	if k != v {
		return k + "/" + v
	}
	return k
}
