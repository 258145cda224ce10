// Command dist writes the release files. The same source, version and Go
// toolchain give the same bytes.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const name = "ingress-reconciler"

type release struct{ version, image, kubectl, dir string }

func main() {
	if err := parseFlags(os.Args[1:]).write(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// parseFlags exits on a wrong flag.
func parseFlags(args []string) release {
	var r release
	flags := flag.NewFlagSet(os.Args[0], flag.ExitOnError)
	flags.StringVar(&r.version, "version", "dev", "version to build in")
	flags.StringVar(&r.image, "image", name+":dev", "image that the install file names")
	flags.StringVar(&r.kubectl, "kubectl", "kubectl", "kubectl to render the install file with")
	flags.StringVar(&r.dir, "out", "dist", "folder to write to")
	_ = flags.Parse(args)
	return r
}

func (r release) write(ctx context.Context) error {
	files := map[string][]byte{}
	var binaries [][]byte
	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		log.Print("Building for ", platform)
		binary, err := r.build(ctx, platform)
		if err != nil {
			return err
		}
		binaries = append(binaries, binary)
		archived, err := archive(binary)
		if err != nil {
			return err
		}
		files[fmt.Sprintf("%s_%s_%s.tar.gz", name, r.version, platform)] = archived
	}
	install, err := output(exec.CommandContext(ctx, r.kubectl, "kustomize", "manifests"))
	if err != nil {
		return err
	}
	files["install.yaml"] = bytes.ReplaceAll(install, []byte("image: "+name+":dev"), []byte("image: "+r.image))
	files["sbom.cdx.json"], err = sbom(r.version, binaries)
	if err != nil {
		return err
	}

	var checksums []byte
	for _, file := range slices.Sorted(maps.Keys(files)) {
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(files[file]), file)
	}
	files["checksums.txt"] = checksums
	err = os.MkdirAll(r.dir, 0o755)
	for file, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(r.dir, file), content, 0o644))
	}
	return err
}

func (r release) build(ctx context.Context, platform string) ([]byte, error) {
	dir, err := os.MkdirTemp("", name)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	system, arch, _ := strings.Cut(platform, "_")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-gcflags=all=-dwarf=false",
		"-ldflags=-s -w -X main.version="+r.version, "-o", dir, "./cmd/"+name)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "GOOS="+system, "GOARCH="+arch)
	if _, err := output(cmd); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, name))
}

func output(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return out, nil
}

// archive records no time and no owner.
func archive(binary []byte) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	files := tar.NewWriter(zipped)
	headerErr := files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(binary))})
	_, err := files.Write(binary)
	err = errors.Join(headerErr, err, files.Close(), zipped.Close())
	return out.Bytes(), err
}
