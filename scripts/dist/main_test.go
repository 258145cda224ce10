package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// fakeGo writes the file "binary" of the current folder, followed by the platform and the linker's flags.
	fakeGo = `for arg; do
  case $last in -o) out=$arg;; esac
  case $arg in -ldflags=*) flags=$arg;; esac
  last=$arg
done
{ cat binary; printf %s "$GOOS $GOARCH $flags"; } >"$out/ingress-reconciler"`
	fakeKubectl = `echo "# $*"; echo "image: ingress-reconciler:dev"`
)

// withTools moves to an empty folder, and puts shell scripts on the PATH as go and kubectl.
func withTools(t *testing.T, goScript, kubectlScript string) {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	require.NoError(t, os.WriteFile("go", []byte("#!/bin/sh\n"+goScript), 0o755))
	require.NoError(t, os.WriteFile("kubectl", []byte("#!/bin/sh\n"+kubectlScript), 0o755))
	require.NoError(t, os.WriteFile("binary", fakeBinary(t), 0o644))
}

// unpack returns the only file of an archive.
func unpack(t *testing.T, archived []byte) (*tar.Header, string) {
	t.Helper()
	zipped, err := gzip.NewReader(bytes.NewReader(archived))
	require.NoError(t, err)
	files := tar.NewReader(zipped)
	header, err := files.Next()
	require.NoError(t, err)
	content, err := io.ReadAll(files)
	require.NoError(t, err)
	_, err = files.Next()
	require.ErrorIs(t, err, io.EOF)
	return header, string(content)
}

func TestFlagsDescribeTheRelease(t *testing.T) {
	assert.Equal(t, release{version: "dev", image: "ingress-reconciler:dev", kubectl: "kubectl", dir: "dist"}, parseFlags(nil))
	assert.Equal(t, release{version: "v1", image: "i", kubectl: "k", dir: "o"},
		parseFlags([]string{"-version=v1", "-image=i", "-kubectl=k", "-out=o"}))
}

func TestAReleaseHasAnArchiveForEachPlatformAndAChecksumForEachFile(t *testing.T) {
	withTools(t, fakeGo, fakeKubectl)
	require.NoError(t, parseFlags([]string{"-version=v1", "-image=example.com/app:v1"}).write(t.Context()))
	read := func(file string) []byte {
		content, err := os.ReadFile(filepath.Join("dist", file))
		require.NoError(t, err)
		return content
	}

	var files []string
	for _, system := range []string{"darwin", "linux"} {
		for _, arch := range []string{"amd64", "arm64"} {
			file := fmt.Sprintf("ingress-reconciler_v1_%s_%s.tar.gz", system, arch)
			files = append(files, file)
			_, content := unpack(t, read(file))
			assert.Equal(t, fmt.Sprintf("%s%s %s -ldflags=-s -w -X main.version=v1", fakeBinary(t), system, arch), content)
		}
	}
	assert.Equal(t, "# kustomize manifests\nimage: example.com/app:v1\n", string(read("install.yaml")))

	checksums := ""
	for _, file := range append(files, "install.yaml", "sbom.cdx.json") {
		checksums += fmt.Sprintf("%x  %s\n", sha256.Sum256(read(file)), file)
	}
	assert.Equal(t, checksums, string(read("checksums.txt")))
}

func TestNothingIsWrittenIfAStepFails(t *testing.T) {
	for want, tools := range map[string]struct{ goScript, kubectlScript string }{
		"./cmd/ingress-reconciler: exit status 3":    {"exit 3", fakeKubectl},
		"kubectl kustomize manifests: exit status 4": {fakeGo, "exit 4"},
		"unrecognized file format":                   {": >binary\n" + fakeGo, fakeKubectl},
	} {
		t.Run(want, func(t *testing.T) {
			withTools(t, tools.goScript, tools.kubectlScript)
			require.ErrorContains(t, parseFlags(nil).write(t.Context()), want)
			assert.NoDirExists(t, "dist")
		})
	}
}

func TestAnArchiveHoldsAnExecutableWithNoTimeAndNoOwner(t *testing.T) {
	archived, err := archive([]byte("program"))
	require.NoError(t, err)
	header, content := unpack(t, archived)
	assert.Equal(t, "program", content)
	assert.Equal(t, "ingress-reconciler", header.Name)
	assert.EqualValues(t, 0o755, header.Mode)
	assert.Zero(t, header.ModTime.Unix())
	assert.Zero(t, header.Uid)
	assert.Empty(t, header.Uname)
}
