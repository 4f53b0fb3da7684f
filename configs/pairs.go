package configs

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// placeholders are the names that already stand for something in a command.
var placeholders = []string{"port", "model", "backend", "context", "draft", "drafter", "kv_type", "threads", "worktree"}

// valueSeparator joins the items of a YAML list, which may have commas in them.
const valueSeparator = "\x00"

// params reads NAME=A,B. A name that comes again gains more values.
func params(pairs []string) (all []Param, err error) {
	for _, pair := range pairs {
		name, list, ok := strings.Cut(pair, "=")
		if !ok || !identifier.MatchString(name) {
			return nil, errors.New("one is not NAME=VALUES; write it like fa=on,off")
		}
		if slices.Contains(placeholders, name) {
			return nil, fmt.Errorf("{%s} already stands for a setting; choose another name", name)
		}
		values := items([]string{list})
		if listed, isList := strings.CutPrefix(list, valueSeparator); isList {
			values = strings.Split(listed, valueSeparator)
		}
		i := slices.IndexFunc(all, func(p Param) bool { return p.Name == name })
		if i < 0 {
			i, all = len(all), append(all, Param{Name: name})
		}
		all[i].Values = unique(append(all[i].Values, values...))
	}
	return all, nil
}

func variables(pairs []string) ([]string, error) {
	for _, pair := range pairs {
		if name, _, ok := strings.Cut(pair, "="); !ok || !identifier.MatchString(name) {
			return nil, errors.New("one is not NAME=VALUE; write it like DRAFT={draft}")
		} else if strings.Contains(pair, valueSeparator) {
			return nil, fmt.Errorf("%s has a list of values; set it to \"{NAME}\", and list the values under param", name)
		}
	}
	return slices.Clone(pairs), nil
}
