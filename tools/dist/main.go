// Command dist builds the release archives and their checksums. Run it from the repository's root.
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	out := flag.String("out", "dist", "the folder to write to")
	systems := flag.String("systems", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "GOOS/GOARCH pairs")
	flag.Parse()
	log.SetFlags(0)
	if err := os.MkdirAll(*out, 0o755); err != nil {
		log.Fatal(err)
	}
	var sums bytes.Buffer
	for system := range strings.SplitSeq(*systems, ",") {
		name, archive, err := release(system)
		if err == nil {
			err = os.WriteFile(filepath.Join(*out, name), archive, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", system, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(*out, name))
	}
	if err := os.WriteFile(filepath.Join(*out, "SHA256SUMS"), sums.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}

// release builds one system's archive. Its name has the version that Go stamps from the git tag.
func release(system string) (name string, archive []byte, _ error) {
	goos, goarch, _ := strings.Cut(system, "/")
	goCommand := func(args ...string) ([]byte, error) {
		cmd := exec.Command("go", args...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
		return cmd.Output()
	}
	scratch, err := os.MkdirTemp("", "dist")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	program := filepath.Join(scratch, map[bool]string{true: "decodebench.exe", false: "decodebench"}[goos == "windows"])
	if _, err := goCommand("build", "-trimpath", "-buildvcs=auto", "-ldflags=-w", "-o", program, "."); err != nil {
		return "", nil, err
	}
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return "", nil, err
	}
	packages, err := goCommand("list", "-deps", "-f", `{{if .Standard}}go={{.Root}}{{else if not .Module.Main}}{{.Module.Path}}={{.Module.Dir}}{{end}}`, ".")
	if err != nil {
		return "", nil, err
	}
	sources, err := contents(program, strings.Split(strings.TrimSpace(string(packages)), "\n"))
	if err != nil {
		return "", nil, err
	}
	folder := fmt.Sprintf("decodebench_%s_%s_%s", strings.Trim(info.Main.Version, "()"), goos, goarch)
	if goos == "windows" {
		archive, err = zipped(folder, sources)
		return folder + ".zip", archive, err
	}
	archive, err = tarred(folder, sources)
	return folder + ".tar.gz", archive, err
}

var notice = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|unlicense)`)

// contents returns the source of each file of an archive, by its name there. Each of modules is
// PATH=FOLDER, and its licence must travel with the binary that it is linked into.
func contents(program string, modules []string) (map[string]string, error) {
	sources := map[string]string{filepath.Base(program): program, "LICENSE": "LICENSE", "README.md": "README.md"}
	for _, folder := range []string{"docs", "schemas"} {
		err := fs.WalkDir(os.DirFS("."), folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && path.Ext(name) != ".go" {
				sources[name] = name
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(modules)
	for _, module := range slices.Compact(modules) {
		name, folder, _ := strings.Cut(module, "=")
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || !notice.MatchString(e.Name()) })
		if len(entries) == 0 {
			log.Printf("warning: %s has no licence file", name)
		}
		for _, entry := range entries {
			sources[path.Join("licenses", name, entry.Name())] = filepath.Join(folder, entry.Name())
		}
	}
	return sources, nil
}
