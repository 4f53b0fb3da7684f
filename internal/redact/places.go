package redact

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// hiddenHost stands for the host of a URL. Its domain is reserved, so it leads nowhere.
const hiddenHost = "host.invalid"

var urls = regexp.MustCompile(`([a-zA-Z][a-zA-Z0-9+]*)://[^\s'"<>]*[^\s'"<>.,;:)]`)

func hideURLs(text string) string { return urls.ReplaceAllString(text, "${1}://"+hiddenHost) }

const (
	pathRoot = `(?:[A-Za-z]:[/\\]|~[\w.-]*[/\\]|[/\\])`
	pathWord = `(?:\\ |[^\s'"=:;,|<>()\[\]/\\])`
	// A folder's name runs on over a space if a capital follows, as in Program Files (x86).
	pathFolder = pathWord + `*(?: \p{Lu}` + pathWord + `*| \(x86\))*[/\\]+`
)

var (
	quotedPath = regexp.MustCompile(`(['"])(` + pathRoot + `[^'"]*)(['"])`)
	barePath   = regexp.MustCompile(`(?:\b[A-Za-z]:[/\\]+|` + pathWord + `*[/\\]+)(?:` + pathFolder + `)*` + pathWord + `*`)
	// A word with one slash is more often a unit, a branch or a hub's model than a path.
	notAPath = regexp.MustCompile(`^(?:/(?:v\d|api)(?:/[a-z_]+)+|/[^/\\]*|\./[^/\\]*|[\w+-][\w.+-]*/[^/\\]*)$`)
	fileName = regexp.MustCompile(`(?i)\.(?:gguf|bin|safetensors|jsonl?|txt|md|ya?ml|py|sh|exe|so|log|jinja)\.?$`)
)

// FileName returns a path's last part as ./NAME, whichever system wrote it.
func FileName(path string) string {
	path = strings.TrimRight(strings.ReplaceAll(path, `\ `, "_"), `/\`)
	return "./" + path[strings.LastIndexAny(path, `/\`)+1:]
}

func hidePaths(text string) string {
	if !strings.ContainsAny(text, `/\`) {
		return text
	}
	text = quotedPath.ReplaceAllStringFunc(text, func(quoted string) string {
		if path := quoted[1 : len(quoted)-1]; strings.Contains(path, " ") && !strings.Contains(path, " -") {
			return quoted[:1] + FileName(path) + quoted[len(quoted)-1:]
		}
		return quoted
	})
	return outside(urls, text, func(part string) string {
		return barePath.ReplaceAllStringFunc(part, func(path string) string {
			if notAPath.MatchString(path) && !fileName.MatchString(path) || strings.Trim(path, `/\`) == "" {
				return path
			}
			return FileName(path)
		})
	})
}

var (
	account  = regexp.MustCompile(`([\w.+-]+)@([a-zA-Z][\w-]*(?:\.[\w-]+)*|\d+(?:\.\d+){3})`)
	ipv4     = regexp.MustCompile(`\d{1,3}(?:\.\d{1,3}){3}`)
	ipv6     = regexp.MustCompile(`(?i)[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}(?:%\w+)?`)
	domain   = regexp.MustCompile(`(?i)(?:[a-z0-9-]+\.)+(?:com|net|org|edu|gov|io|dev|ai|co|cloud|local|localdomain|lan|internal|intranet|corp|home|arpa|example|test|uk|de|fr|cn|jp|eu)\b`)
	hostPort = regexp.MustCompile(`(?i)[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)+:\d{4,5}`)
	// marks are a UUID, a MAC address, a machine's ID, and the tokens that well-known services issue.
	marks = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5}|[0-9a-f]{32}|` +
		`(?-i:(?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abp]-)[\w-]{12,}|AKIA[A-Z0-9]{16}|eyJ[\w-]+\.[\w-]+\.[\w-]+)`)
)

func mark(string) string { return Mark }

func hideMarks(text string) string {
	if len(text) < len("hf_")+12 {
		return text
	}
	return replaceWords(marks, text, mark)
}

// isVersion reports whether a field may start with four numbers that are no address, as WSL's kernel does.
func isVersion(field string) bool {
	return slices.Contains([]string{"kernel", "release", "driver", "version"}, field)
}

func hideAddresses(text string, isVersion bool) string {
	if !strings.ContainsAny(text, ".:@") {
		return text
	}
	ifAddress := func(match string) string {
		if _, err := netip.ParseAddr(match); err != nil || match == "::" || isVersion && strings.HasPrefix(text, match) {
			return match
		}
		return Mark
	}
	text = account.ReplaceAllString(text, Mark)
	text = replaceWords(ipv6, replaceWords(ipv4, text, ifAddress), ifAddress)
	return replaceWords(hostPort, replaceWords(domain, text, mark), mark)
}
