package hub

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const prefix = "hf:"

var specPattern = regexp.MustCompile(`^` + prefix + `(\w[\w.-]{0,95}/\w[\w.-]{0,95})(?::(.+))?$`)

// parseSpec splits hf:OWNER/REPO[:QUANT]. Like the hub, it refuses "--" in a name, which would give
// two repositories the same cache folder.
func parseSpec(spec string) (repo, quant string, err error) {
	const remedy = "write hf:OWNER/REPO or hf:OWNER/REPO:QUANT"
	if strings.Contains(spec, "://") { // not repeated, since a pasted link may be signed
		return "", "", errors.New("a URL does not name a Hugging Face model; " + remedy)
	}
	m := specPattern.FindStringSubmatch(spec)
	if m == nil || strings.Contains(m[1], "--") || strings.Contains(m[1], "..") {
		return "", "", fmt.Errorf("%q does not name a Hugging Face model; %s", spec, remedy)
	}
	return m[1], m[2], nil
}
