package redact

import (
	"cmp"
	"net/netip"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Identity is the names of people and hosts, and the secrets, that are to be kept out of some
// texts. It learns them from where their form gives them away, and hides them wherever they are.
type Identity struct {
	names, secrets []string
}

// shortestName keeps initials from being hunted through ordinary text.
const shortestName = 3

// commonName matches accounts and hosts that are named for what they are, or for their hardware or
// software. They identify nobody, and a result needs these words.
var commonName = regexp.MustCompile(`^(?:redacted|root|admin|administrator|user|users|home|shared|public|test|runner|host|localhost|server|api|www|` +
	`ubuntu|debian|fedora|arch|linux|darwin|windows|docker|mac|amd|intel|nvidia|apple|epyc|xeon|ryzen|cpu|gpu|cuda|metal|vulkan|rocm|` +
	`decodebench|native|embedded|synth|llama|llamacpp|ollama|vllm|sglang|openai|stdio|qwen|gguf|mtp|ngram|none|unknown|auto|true|false|` +
	`model|models|engine|bench|build|code|prose|tools|tool|base|head|main|master|http|https|invalid|the|and|` +
	`[\d.]+|(?:rtx|gtx|mi|gh|gb|[abhlmtv])\d+[a-z]{0,2})$`)

// Here returns the identity of this user and this machine.
func Here() Identity {
	var id Identity
	hostname, _ := os.Hostname() // what cannot be had here is not in a result from here
	home, _ := os.UserHomeDir()
	id.addHost(hostname)
	id.addSecret(secretsOfEnvironment()...)
	id.addName(filepath.Base(home), os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("USERNAME"))
	if account, err := user.Current(); err == nil {
		id.addName(strings.Split(account.Username, `\`)...)
		id.addName(strings.Fields(account.Name)...)
	}
	return id
}

// Clone returns a copy that learns apart from id.
func (id Identity) Clone() *Identity {
	return &Identity{slices.Clone(id.names), slices.Clone(id.secrets)}
}

func (id *Identity) addName(names ...string) {
	for _, name := range names {
		name = strings.ToLower(name)
		if len(name) >= shortestName && !commonName.MatchString(name) && !strings.ContainsAny(name, "{$") && !slices.Contains(id.names, name) {
			id.names = append(id.names, name)
		}
	}
	slices.SortStableFunc(id.names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// addHost takes a host's name with and without its domain.
func (id *Identity) addHost(host string) {
	if _, err := netip.ParseAddr(host); err != nil && host != hiddenHost {
		first, _, _ := strings.Cut(host, ".")
		id.addName(host, first)
	}
}

func (id *Identity) addSecret(secrets ...string) {
	for _, secret := range secrets {
		if len(secret) >= shortestLiteral && !strings.Contains(secret, Mark) && !isHarmless(secret) && !commonName.MatchString(secret) && !slices.Contains(id.secrets, secret) {
			id.secrets = append(id.secrets, secret)
		}
	}
}

var (
	homeFolder = regexp.MustCompile(`(?i)[/\\](?:home|users)[/\\]+([^/\\'"]{1,40}[/\\]|[^/\\'"\s]+)`)
	urlHost    = regexp.MustCompile(`://(?:([^/\s:@]+)(?::[^/\s@]*)?@)?([\w.-]+)`)
)

// Learn takes the names and secrets that a field's value gives away.
func (id *Identity) Learn(field, text string) {
	id.learnValue(field, text)
	if isWord(text) {
		return
	}
	id.addSecret(Secrets(text)...)
	replaceSettings(text, func(name, value string, _ bool) string { id.learnValue(name, value); return value })
	for _, match := range homeFolder.FindAllStringSubmatch(text, -1) {
		name, _, _ := strings.Cut(strings.TrimRight(match[1], `/\`), " -")
		id.addName(strings.Fields(name)...)
	}
	for _, match := range urlHost.FindAllStringSubmatch(text, -1) {
		id.addName(match[1])
		id.addHost(strings.TrimRight(match[2], "."))
	}
	for _, match := range account.FindAllStringSubmatch(urls.ReplaceAllString(text, ""), -1) {
		id.addName(match[1])
		id.addHost(match[2])
	}
}

func (id *Identity) learnValue(name, value string) {
	switch kindOf(name) {
	case secretSetting:
		id.addSecret(value)
	case namingSetting:
		for item := range strings.SplitSeq(value, ",") {
			if host, _, _ := strings.Cut(item, ":"); !strings.Contains(item, "/") {
				id.addHost(host)
			}
		}
	}
}

// publicName matches a model that anyone can fetch or make by its name.
var publicName = regexp.MustCompile(`\b(?:hf:[\w.-]+/[\w.-]+|synth:[\w.-]+)(?::[\w.-]+)?`)

// Hide returns a field's value with no secret, folder, address, serial number or known name in it.
// A file keeps its own name. Hiding the outcome again changes nothing.
func (id *Identity) Hide(field, text string) string {
	if isIdentifying(field, text) {
		return Mark
	}
	if text = hideLiterals(text, id.secrets); isWord(text) {
		return id.hideNames(hideMarks(text))
	}
	text = replaceSettings(hideCredentials(text), hideSetting)
	return outside(publicName, text, func(part string) string {
		return id.hideNames(hideMarks(hideAddresses(hidePaths(hideURLs(part)), isVersion(field))))
	})
}

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && r != '_' })
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// outside changes the parts of text between a pattern's matches.
func outside(pattern *regexp.Regexp, text string, change func(string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		out.WriteString(change(text[done:at[0]]) + text[at[0]:at[1]])
		done = at[1]
	}
	return out.String() + change(text[done:])
}

var flagName = regexp.MustCompile(`(?:^|\s)--[a-z][a-z-]*`)

// hideNames hides whole words in any letter case, but leaves --n-max to a user called Max.
func (id *Identity) hideNames(text string) string {
	for _, name := range id.names {
		if strings.Contains(strings.ToLower(text), name) {
			text = outside(flagName, text, func(part string) string {
				return replaceWords(regexp.MustCompile("(?i)"+regexp.QuoteMeta(name)), part, func(string) string { return Mark })
			})
		}
	}
	return text
}

// replaceWords replaces the matches that have no letter or digit next to them.
func replaceWords(pattern *regexp.Regexp, text string, replace func(string) string) string {
	for _, at := range slices.Backward(pattern.FindAllStringIndex(text, -1)) {
		before, _ := utf8.DecodeLastRuneInString(text[:at[0]])
		after, _ := utf8.DecodeRuneInString(text[at[1]:])
		if !isAlphanumeric(before) && !isAlphanumeric(after) {
			text = text[:at[0]] + replace(text[at[0]:at[1]]) + text[at[1]:]
		}
	}
	return text
}
