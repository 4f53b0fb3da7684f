package redact

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/decodebench/decodebench/internal/testkit"
)

func hidden(field, text string) string {
	id := Identity{names: []string{"max"}}
	id.Learn(field, text)
	return id.Hide(field, text)
}

var identifying = map[string]string{
	"llamacpp:/opt/acme/bin/llama-server -m ~/models/m.gguf":        "llamacpp:./llama-server -m ./m.gguf",
	`stdio:C:\Users\First Last\Program Files (x86)\e.exe -t 4`:      "stdio:./e.exe -t 4",
	`open '/srv/big client/m.gguf' or \\nas\share\m.gguf`:           "open './m.gguf' or ./m.gguf",
	"python clients/serve.py --data=../a/b $HOME/x/y":               "python ./serve.py --data=./b ./y",
	"/home/user77 made user77-tuned.gguf, as did Max":               "./REDACTED made REDACTED-tuned.gguf, as did REDACTED",
	`Get "https://box9.example.com:8443/t/1?q=2": lookup BOX9.`:     `Get "https://host.invalid": lookup REDACTED.`,
	"dial 192.0.2.7:80, [2001:db8::1]:80, nas.lan or a.b:8000":      "dial REDACTED:80, [REDACTED]:80, REDACTED or REDACTED",
	"ssh user77@box9 serve --host box8 --rpc box7:5,box6:5; box6":   "ssh REDACTED serve --host REDACTED --rpc REDACTED REDACTED",
	"GPU-01234567-89ab-cdef-0123-456789abcdef at 00:00:5e:00:53:01": "GPU-REDACTED at REDACTED",
	"Serial Number: C02X1234, serial=99":                            "Serial Number: REDACTED, serial=REDACTED",
	"ODD=hunter2 GGML_X=fast N=4 s --db-pass p -H 'X-Api-Key: k'":   "ODD=REDACTED GGML_X=fast N=4 s --db-pass REDACTED -H 'X-Api-Key: REDACTED'",
	`401 for hf_abcdefghijklmnop in {"password": "a b"}`:            `401 for REDACTED in {"password": "REDACTED"}`,
}

func TestWhatIdentifiesIsHidden(t *testing.T) {
	for text, want := range identifying {
		if got := hidden("", text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for _, field := range []string{"hostname", "serial_number", "uuid", "api_key", "user"} {
		if got := hidden(field, "x1"); got != Mark {
			t.Errorf("%s is %s", field, got)
		}
	}
}

func TestWhatAResultNeedsIsKept(t *testing.T) {
	for _, text := range []string{
		"hf:max/Model-0.8B-GGUF:Q4_K_M", "synth:qwen3.5-0.8b:q8_0", "Qwen/Qwen3-8B", "llama3.2:3b", "./code", "/v1/chat/completions", "llama.cpp b9222, 40 tok/s",
		"llama-server -fa {fa} --spec-draft-n-max 2 --no-host x --host {host}", "DRAFT={draft} CUDA_VISIBLE_DEVICES=0,1", "CPU : SSE3 = 1 | OPENMP = 1", "std::vector at 12:30:00",
		"Intel(R) Xeon(R) CPU @ 2.20GHz", "v0.0.0-20261225080743-e1243365c7e3", "560.35.03", "e1243365c7e3937d2c18ff183ee6222279d46e7a",
	} {
		if got := hidden("", text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
	if wsl := "5.15.153.1-microsoft-standard-WSL2"; hidden("kernel", wsl) != wsl {
		t.Errorf("the kernel became %s", hidden("kernel", wsl))
	}
}

func TestHidingAgainChangesNothing(t *testing.T) {
	words := strings.Fields(`/home/user77/m.gguf a/b/c x/y.txt http://box9:80/v1 192.0.2.7 me@example.com --host --api-key -m ODD=x1 GGML_P=/a/b '/a b/c' C:\a\b hf:a/b Max plain`)
	testkit.Property(t, 300, func(t *rapid.T) {
		once := hidden("", strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 6).Draw(t, "words"), " "))
		if twice := hidden("", once); twice != once {
			t.Fatalf("%s became %s", once, twice)
		}
	})
}
