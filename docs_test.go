package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/decodebench/decodebench/configs"
	"github.com/decodebench/decodebench/internal/launch"
	"github.com/decodebench/decodebench/internal/testkit"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// ownCommand is a line's call of decodebench, up to a comment, a redirection or a pipe.
	ownCommand = regexp.MustCompile(`(?m)^(?:decodebench|go run \.) (.*?)(?: +[#>|].*)?$`)
	pageLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([\w-]+))?\)`)
	notInSlug  = regexp.MustCompile(`[^\w\- ]`)
)

func pages(t *testing.T) []string {
	docs, err := filepath.Glob("docs/*.md")
	testkit.Must(t, err)
	return append(docs, "README.md", "CONTRIBUTING.md")
}

// tiny is the grid that each command runs on, in place of its own.
var tiny = map[string][]string{
	"sweep": {"--runs", "1", "--tokens", "8"}, "compare": {"--runs", "1", "--tokens", "8"}, "profile": {"--runs", "1", "--tokens", "8"},
	"gate": {"--runs", "1", "--tokens", "8"}, "bisect": {"--runs", "1", "--tokens", "8"}, "check": {"--only", "limit-tail"},
}

// standIn returns a documented command as it can run anywhere in a moment. Each value that it replaces
// must be one that its flag takes.
func standIn(t *testing.T, words []string, folder string) (args []string) {
	config, builds := configs.Default(), slices.Contains(words, "HEAD") || slices.Contains(words, ".") || slices.Contains(words, "--build")
	replaced := strings.Fields("engine model context draft drafter backend threads tokens runs budget build")
	for i := 0; i < len(words); i++ {
		matches, _ := filepath.Glob(filepath.Join(folder, words[i]))
		switch word, name := words[i], strings.TrimPrefix(words[i], "--"); {
		case word == "--http":
			i++
		case word != name && slices.Contains(replaced, name) && tiny[words[0]] != nil:
			i++
			testkit.Must(t, config.Set(name, words[i]))
		case launch.IsSpec(word) && tiny[words[0]] != nil:
			args = append(args, "native")
		case word == "--check":
			args = append(args, "--check=repeatable")
		case strings.Contains(word, "*") && len(matches) > 0:
			args = append(args, matches...)
		default:
			args = append(args, word)
		}
	}
	if tiny[words[0]] == nil || slices.Contains(words, "--resume") || slices.Contains(words, "--like") {
		return args
	}
	if builds {
		args = append(args, "--build", shellquote.Join("ln", "-s", self(t), "built"), "--engine", "stdio:./built "+launch.Subcommand)
	}
	return slices.Concat(args, tiny[words[0]], []string{"--context", "64", "--draft", "0", "--threads", "1"})
}

// readerOfTheDocs has the files and revisions that the docs' commands name.
func readerOfTheDocs(t *testing.T) *user {
	u := newUser(t)
	u.home = filepath.Join(u.home, "project")
	repository := testkit.NewRepository(t, u.home)
	repository.Commit("Start", map[string]string{".gitignore": "*\n!version\n", "version": "1"})
	repository.Git("tag", "v1.2")
	repository.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	repository.Commit("Go on", map[string]string{"version": "2"})
	sweep := smallSweep("--context", "64", "--tokens", "8", "--runs", "1")
	u.ok(append(sweep, "--out", "result.jsonl")...)
	u.ok(append(sweep, "--shard", "1/2", "--out", "part-1.jsonl")...)
	u.ok(append(sweep, "--shard", "2/2", "--out", "part-2.jsonl")...)
	files := map[string]string{
		"gate.jsonl": readFile(t, "results/testdata/v1-gate.jsonl"), "bench.json": readFile(t, "internal/imports/testdata/bench.jsonl"),
		"old/bench.md": readFile(t, "internal/imports/testdata/bench.md"),
	}
	for _, name := range strings.Fields("FILE cpu.jsonl gpu.jsonl old.jsonl new.jsonl published.jsonl .decodebench/runs/first.jsonl") {
		files[name] = readFile(t, filepath.Join(u.home, "result.jsonl"))
	}
	repository.Write(files)
	return u
}

func TestTheCommandsInTheDocsRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the docs' commands are written for a Unix shell")
	}
	t.Parallel()
	u, ran := readerOfTheDocs(t), map[string]bool{}
	for _, page := range pages(t) {
		for _, block := range shellBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			for _, command := range ownCommand.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", ""), -1) {
				words, err := shellquote.Split(command[1])
				testkit.Must(t, err)
				args := standIn(t, words, u.home)
				if ran[strings.Join(args, " ")] {
					continue
				}
				ran[strings.Join(args, " ")] = true
				// Two sides that are the same, on one sample, give no verdict and nothing to bisect.
				if o := u.run(args...); o.status != 0 && o.status != 3 && (args[0] != "bisect" || !strings.Contains(o.stderr, "no regression is seen")) {
					t.Errorf("%s: %s\nran as %q with status %d\n%s", page, command[0], args, o.status, o.stderr)
				}
			}
		}
	}
	if len(ran) < 20 {
		t.Errorf("only %d commands were found", len(ran))
	}
}

func TestTheLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range pageLink.FindAllStringSubmatch(readFile(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if link[1] == "" {
				target = page
			}
			_, err := os.Stat(target)
			if err != nil || link[2] != "" && !slices.ContainsFunc(strings.Split(readFile(t, target), "\n"), func(line string) bool {
				return strings.HasPrefix(line, "#") && strings.ReplaceAll(strings.TrimSpace(notInSlug.ReplaceAllString(strings.ToLower(line), "")), " ", "-") == link[2]
			}) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}
