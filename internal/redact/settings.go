package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A settingKind is what the name of a flag, variable or field says of its value.
type settingKind int

const (
	ordinarySetting settingKind = iota
	secretSetting
	namingSetting // of a person, a host or one piece of hardware
)

var (
	secretWords = strings.Fields("key apikey token secret password passwd pass pwd passphrase auth authorization credential credentials cookie hft")
	namingWords = strings.Fields("host hosts hostname addr address ip rpc proxy user username login logname account author owner email serial uuid udid")
	// trailingWords may follow the word that tells, as in serial_number.
	trailingWords = strings.Fields("id name number no value")
)

func kindOf(name string) settingKind {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isAlphanumeric(r) })
	for len(words) > 1 && slices.Contains(trailingWords, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	switch {
	case len(words) == 0 || words[0] == "no": // a switch, such as --no-host
		return ordinarySetting
	case slices.Contains(secretWords, words[len(words)-1]):
		return secretSetting
	case slices.Contains(namingWords, words[len(words)-1]):
		return namingSetting
	}
	return ordinarySetting
}

var (
	harmless = regexp.MustCompile(`(?i)^(?:|\{\w+\}|true|false|on|off|yes|no|auto|none|unknown)$`)
	number   = regexp.MustCompile(`^-?\d{1,6}(?:[.,]\d{1,6})*[kKMG]?$`)
	// tuning matches the variables that engines and their libraries are set up by.
	tuning = regexp.MustCompile(`^(?:GGML|LLAMA|OLLAMA|VLLM|SGLANG|SGL|CUDA|HIP|ROCR|HSA|MTL|OMP|GOMP|KMP|MKL|NCCL|PYTORCH|TORCH|MALLOC|CMAKE|CGO)_|^(?:GO[A-Z0-9]+|CC|CXX|CFLAGS|CXXFLAGS)$`)

	// In each of these the first group is a setting's name, and the second its value.
	variable = regexp.MustCompile(`(?:^|[\s:'"])([A-Z][A-Z0-9_]+)=` + settingValue)
	settings = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|[\s:'"])(--?[a-zA-Z][\w-]*)(?:=|\s+)('[^']*'|"[^"]*"|[^\s'"-][^\s'"]*)`),
		regexp.MustCompile(`([\w-]+)=` + settingValue),
		regexp.MustCompile(`"([\w-]+)":\s*("[^"]*")`),
		regexp.MustCompile(`(?i)\b((?:[\w-]+-)?(?:key|token|authorization|cookie|password|hostname|username)):\s*((?:basic |bearer )?[^\s'"]+)`),
		regexp.MustCompile(`(?i)\b(serial(?:[ _]?number)?)[:\s]+([\w-]*\d[\w-]*)`),
	}
)

const settingValue = `('[^']*'|"[^"]*"|[^\s'"]+)`

func isHarmless(value string) bool { return harmless.MatchString(value) }

// isIdentifying reports whether a value must go for its name's sake.
func isIdentifying(name, value string) bool {
	kind := kindOf(name)
	return kind != ordinarySetting && !isHarmless(value)
}

// replaceSettings replaces the value of each flag, variable, header and NAME=VALUE pair in text.
func replaceSettings(text string, replace func(name, value string, isVariable bool) string) string {
	if !strings.ContainsAny(text, "=: \t") {
		return text
	}
	for _, pattern := range append([]*regexp.Regexp{variable}, settings...) {
		for _, at := range slices.Backward(pattern.FindAllStringSubmatchIndex(text, -1)) {
			from, to := at[4], at[5]
			if text[from] == '\'' || text[from] == '"' {
				from, to = from+1, to-1
			}
			text = text[:from] + replace(text[at[2]:at[3]], text[from:to], pattern == variable) + text[to:]
		}
	}
	return text
}

// hideSetting keeps a variable's value only where it is known to be safe, since a secret can have any name.
func hideSetting(name, value string, isVariable bool) string {
	if isIdentifying(name, value) || isVariable && !isHarmless(value) && !number.MatchString(value) && !tuning.MatchString(name) {
		return Mark
	}
	return value
}

// HideVariable is Hide for one NAME=VALUE of an environment, whose value may have spaces.
func (id *Identity) HideVariable(text string) string {
	name, value, found := strings.Cut(text, "=")
	if !found {
		return id.Hide("", text)
	}
	return id.Hide("", name) + "=" + id.Hide(name, hideSetting(name, value, true))
}

// LearnVariable is Learn for one NAME=VALUE of an environment.
func (id *Identity) LearnVariable(text string) {
	name, value, _ := strings.Cut(text, "=")
	if id.Learn(name, value); hideSetting(name, value, true) == Mark && strings.ContainsAny(value, "0123456789 ") {
		id.addSecret(value)
	}
}
