package configs

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/decodebench/decodebench/internal/textfile"
)

const maxFileBytes = 1 << 20

//go:embed *.yaml
var presets embed.FS

// Presets returns the names that Load takes in place of a path.
func Presets() (names []string) {
	files, _ := fs.Glob(presets, "*.yaml") // the pattern is well formed
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file, ".yaml"))
	}
	return names
}

// Default returns the quick preset.
func Default() Config {
	var c Config
	if err := c.Load("quick"); err != nil {
		panic(err) // it is compiled in
	}
	return c
}

// Load lays a preset, or the YAML file at a path, over c.
func (c *Config) Load(source string) error {
	if preset, err := presets.ReadFile(source + ".yaml"); err == nil {
		defer func(chosen []string) { c.Chosen = chosen }(c.Chosen)
		return c.apply(source, string(preset))
	}
	if info, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return fmt.Errorf("config %s is neither a file nor a preset; check the path, or choose from %s", source, strings.Join(Presets(), ", "))
	}
	text, err := textfile.Read(source, maxFileBytes)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("config %s is empty; write its settings, or leave out --config", source)
	}
	return c.apply(source, text)
}

func (c *Config) apply(name, text string) error {
	root, err := document(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, cmp.Or(pastingMishap(text), err))
	}
	lines := map[string]int{}
	for i := 0; i+1 < len(root.Content); i += 2 {
		key, value := root.Content[i], root.Content[i+1]
		canonical := yamlName(key.Value)
		if earlier, twice := lines[canonical]; twice {
			err = fmt.Errorf("it is already set on line %d; keep one", earlier)
		} else {
			lines[canonical], err = key.Line, c.setNode(key.Value, value)
		}
		if err != nil {
			return fmt.Errorf("%s line %d: %.64q: %w", name, key.Line, key.Value, err)
		}
	}
	return nil
}

// pastingMishap returns a cause of bad YAML that is hard to see, and that the parser does not name.
func pastingMishap(text string) error {
	for i, line := range strings.Split(text, "\n") {
		switch content := strings.TrimLeft(line, " "); {
		case strings.HasPrefix(content, "#") || strings.TrimSpace(content) == "":
		case strings.HasPrefix(content, "```"):
			return fmt.Errorf("line %d is a Markdown fence; keep only what is between the fences", i+1)
		case strings.HasPrefix(content, "\t"):
			return fmt.Errorf("line %d is indented with a tab; use spaces", i+1)
		case strings.HasPrefix(content, "\u00a0") || strings.Contains(content, ":\u00a0") || strings.HasPrefix(content, "-\u00a0"):
			return fmt.Errorf("line %d has a no-break space, as text from a web page may; type an ordinary one", i+1)
		}
	}
	return nil
}

// document returns the file's one mapping, which is empty for a file of comments.
func document(text string) (*yaml.Node, error) {
	root := &yaml.Node{}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%s; correct the YAML, indenting with spaces", strings.TrimPrefix(err.Error(), "yaml: "))
		case len(doc.Content) == 0 || doc.Content[0].Tag == "!!null":
		case root.Kind != 0:
			return nil, fmt.Errorf("a second document starts on line %d; put each sweep in its own file", doc.Line)
		case doc.Content[0].Kind != yaml.MappingNode:
			return nil, errors.New("it is not a set of keys; write lines such as \"context: 512..8k\"")
		default:
			root = doc.Content[0]
		}
	}
}

func (c *Config) setNode(key string, node *yaml.Node) error {
	i := findKey(key)
	if i < 0 {
		return c.Set(key)
	}
	if keys[i].rules {
		return c.setRules(key, resolved(node))
	}
	if node = resolved(node); !keys[i].pairs || node.Kind != yaml.MappingNode {
		values, err := scalars(node)
		if err != nil {
			return err
		}
		return c.Set(key, values...)
	}
	var pairs []string
	for entry := range slices.Chunk(node.Content, 2) {
		values, err := scalars(entry[1])
		if err != nil {
			return err
		}
		if resolved(entry[1]).Kind == yaml.SequenceNode {
			values = append([]string{""}, values...)
		}
		pairs = append(pairs, entry[0].Value+"="+strings.Join(values, valueSeparator))
	}
	return c.Set(key, pairs...)
}

// setRules takes one rule or a list of them, which may be empty.
func (c *Config) setRules(key string, node *yaml.Node) error {
	nodes := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode || node.Tag == "!!null" {
		nodes = node.Content
	}
	var rules []string
	for _, n := range nodes {
		text := resolved(n).Value
		if resolved(n).Kind == yaml.SequenceNode {
			return errors.New("it takes a list of mappings; start each entry with one -")
		}
		for field := range slices.Chunk(resolved(n).Content, 2) {
			values, err := scalars(field[1])
			if err != nil {
				return err
			}
			text += fieldSeparator + field[0].Value + "=" + strings.Join(values, ",")
		}
		rules = append(rules, text)
	}
	if len(rules) == 0 {
		return nil
	}
	return c.Set(key, rules...)
}

// scalars returns the text of a value, or of each in a flat list.
func scalars(node *yaml.Node) (values []string, err error) {
	nodes := []*yaml.Node{resolved(node)}
	if nodes[0].Kind == yaml.SequenceNode {
		nodes = nodes[0].Content
	}
	for _, n := range nodes {
		switch n = resolved(n); {
		case n.Kind == yaml.MappingNode && n.Style == yaml.FlowStyle && len(n.Content) == 2 && n.Content[1].Tag == "!!null":
			values = append(values, "{"+n.Content[0].Value+"}") // a placeholder that was not quoted
		case n.Kind != yaml.ScalarNode:
			return nil, errors.New("it takes a value or a flat list; quote a value that has \": \" in it")
		case n.Tag != "!!null":
			values = append(values, n.Value)
		}
	}
	return values, nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// OfResult returns the configuration that a result file holds, with the defaults for whatever is
// missing or damaged. It is data from anyone: check it, and run none of it unasked.
func OfResult(saved []byte) Config {
	c := Default()
	_ = json.Unmarshal(saved, &c)
	return c
}
