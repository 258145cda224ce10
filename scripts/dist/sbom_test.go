package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fakeBinary returns the smallest executable in which debug/buildinfo finds the given
// dependencies, each as PATH@VERSION.
func fakeBinary(t *testing.T, dependencies ...string) []byte {
	t.Helper()
	modules := "mod\texample.com/app\t(devel)\t\n"
	for _, dependency := range dependencies {
		modules += fmt.Sprintf("dep\t%s\t\n", strings.Replace(dependency, "@", "\t", 1))
	}
	// The linker puts 16 bytes on either side of the modules.
	frame := strings.Repeat("-", 16)
	info := make([]byte, 32)
	copy(info, "\xff Go buildinf:\x08\x02")
	for _, text := range []string{"go1.26.0", frame + modules + frame} {
		info = binary.AppendUvarint(info, uint64(len(text)))
		info = append(info, text...)
	}

	header := elf.Header64{Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	size := uint64(len(info))
	segment := elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_W), Off: 64 + 56, Vaddr: 4096, Filesz: size, Memsz: size}
	var out bytes.Buffer
	require.NoError(t, binary.Write(&out, binary.LittleEndian, header))
	require.NoError(t, binary.Write(&out, binary.LittleEndian, segment))
	return append(out.Bytes(), info...)
}

func TestTheSBOMListsTheModulesOfAllBinariesOnceAndInOrder(t *testing.T) {
	document, err := sbom("v1.2.3", [][]byte{
		fakeBinary(t, "example.com/shared@v1.0.0"),
		fakeBinary(t, "example.com/shared@v1.0.0", "example.com/darwin@v2.0.0+incompatible"),
	})
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"bomFormat": "CycloneDX",
		"specVersion": "1.6",
		"metadata": {"component":
			{"type": "application", "name": "example.com/app", "version": "v1.2.3", "purl": "pkg:golang/example.com/app@v1.2.3"}
		},
		"components": [
			{"type": "library", "name": "example.com/darwin", "version": "v2.0.0+incompatible",
				"purl": "pkg:golang/example.com/darwin@v2.0.0%2Bincompatible"},
			{"type": "library", "name": "example.com/shared", "version": "v1.0.0", "purl": "pkg:golang/example.com/shared@v1.0.0"},
			{"type": "library", "name": "stdlib", "version": "1.26.0", "purl": "pkg:golang/stdlib@1.26.0"}
		]
	}`, string(document))
}

func TestTheSBOMRefusesAFileThatIsNoGoBinary(t *testing.T) {
	_, err := sbom("v1", [][]byte{[]byte("this is only text, and no executable")})
	assert.EqualError(t, err, "unrecognized file format")
}
