// Package redact takes credentials and the home folder out of text that is shown or saved, and all
// that identifies a person or a host out of text that is published.
package redact

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/decodebench/decodebench/internal/host"
)

// Mark stands where a secret was.
const Mark = "REDACTED"

// shortestLiteral keeps a value such as "1" or "none" from being hunted through ordinary text.
const shortestLiteral = 6

const secretWord = `(?:api[-_]?key|(?:^|\b|_)key|token|secret|password|passwd|credentials?|authorization)`

var (
	secretName = regexp.MustCompile(`(?i)(?:` + secretWord + `|^-hft)$`)
	// Each pattern's second group is the secret.
	patterns = []*regexp.Regexp{
		regexp.MustCompile(`(://)([^/\s'"]+)@`),
		regexp.MustCompile(`(?i)((?:^|\s)(?:--?[\w-]*` + secretWord + `|-hft)[=\s]+)('[^']*'|"[^"]*"|[^\s'"]+)`),
		regexp.MustCompile(`(?i)(` + secretWord + `=)('[^']*'|"[^"]*"|[^\s&'"]+)`),
		regexp.MustCompile(`(?i)(\bBearer\s+)([\w.~+/=-]{6,})`),
	}
)

// IsSecretName reports whether a flag, variable or parameter is named as a credential.
func IsSecretName(name string) bool { return secretName.MatchString(name) }

// Secrets returns the credentials in command lines, URLs and NAME=VALUE pairs.
func Secrets(texts ...string) (secrets []string) {
	for _, text := range texts {
		for _, pattern := range patterns {
			for _, match := range pattern.FindAllStringSubmatch(text, -1) {
				secret := strings.Trim(match[2], `'"`)
				_, password, _ := strings.Cut(secret, ":")
				decoded, _ := url.PathUnescape(password)
				secrets = append(secrets, secret, password, decoded)
			}
		}
	}
	return slices.DeleteFunc(secrets, func(s string) bool { return s == "" })
}

// Text hides credentials and the home folder.
func Text(text string, secrets ...string) string { return host.HideHome(Credentials(text, secrets...)) }

// Value is Text for the value of a named parameter, which is a credential if its name says so.
func Value(name, value string) string { return strings.TrimPrefix(Text(name+"="+value), name+"=") }

// Credentials hides whatever is written as one, the values of this process's secret variables, and
// the given secrets wherever they appear.
func Credentials(text string, secrets ...string) string {
	return hideCredentials(hideLiterals(text, append(secretsOfEnvironment(), secrets...)))
}

func secretsOfEnvironment() (secrets []string) {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); IsSecretName(name) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// hideLiterals sorts secrets, so that one is not spoilt by another that is a part of it.
func hideLiterals(text string, secrets []string) string {
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortestLiteral {
			text = strings.ReplaceAll(text, secret, Mark)
		}
	}
	return text
}

func hideCredentials(text string) string {
	for _, pattern := range patterns {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			at := pattern.FindStringSubmatchIndex(match)
			return match[:at[4]] + Mark + match[at[5]:]
		})
	}
	return text
}
