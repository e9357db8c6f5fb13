package vm

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/synvault/synvault/internal/source/vm/definition"
)

// maxSmallStream bounds the definition and the firmware state, which are held
// in memory. The largest NVRAM in use, that of ARM guests, is 64 MiB.
const maxSmallStream = 256 << 20

// firmware is the content of NVRAM and TPM files. A key is a file's use, or
// "tpm/NAME" for a file in the TPM's folder.
type firmware map[string][]byte

func readFirmware(files []definition.File) (firmware, error) {
	state := make(firmware)
	for _, file := range files {
		paths := map[string]string{string(file.Use): file.Path}
		if entries, err := os.ReadDir(file.Path); err == nil && file.Use == definition.TPM {
			clear(paths)
			for _, entry := range entries {
				if !entry.IsDir() && entry.Name() != ".lock" {
					paths[string(file.Use)+"/"+entry.Name()] = filepath.Join(file.Path, entry.Name())
				}
			}
		}
		for name, path := range paths {
			var err error
			if state[name], err = readSmallFile(path); err != nil {
				return nil, fmt.Errorf("save the VM's %s: %w", file.Use, err)
			}
		}
	}
	return state, nil
}

func readSmallFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readSmall(file)
}

func readSmall(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxSmallStream+1))
	if len(content) > maxSmallStream {
		return nil, errTooLarge
	}
	return content, err
}

var errTooLarge = fmt.Errorf("a VM's definition and its firmware state are each limited to %d MiB", maxSmallStream>>20)

func (f firmware) pack() ([]byte, error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(f[name]))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f[name]); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	if packed.Len() > maxSmallStream {
		return nil, errTooLarge
	}
	return packed.Bytes(), nil
}

func unpackFirmware(packed []byte) (firmware, error) {
	state, room := make(firmware), int64(len(packed))
	for archive := tar.NewReader(bytes.NewReader(packed)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return state, nil
		} else if err != nil {
			return nil, err
		}
		room -= header.Size // a sparse entry can claim any size
		if header.Typeflag != tar.TypeReg || !isFirmwareName(header.Name) || room < 0 {
			return nil, fmt.Errorf("the firmware state has an unexpected entry %q", header.Name)
		}
		if state[header.Name], err = io.ReadAll(archive); err != nil {
			return nil, err
		}
	}
}

func isFirmwareName(name string) bool {
	if file, ok := strings.CutPrefix(name, string(definition.TPM)+"/"); ok {
		return isPlainPath(file) && file != "." && !strings.Contains(file, "/")
	}
	return definition.Use(name).Firmware()
}

// write puts each file at the path for its use.
func (f firmware) write(paths map[definition.Use]string) error {
	for name, content := range f {
		use, file, _ := strings.Cut(name, "/")
		path := filepath.Join(paths[definition.Use(use)], file)
		if err := os.MkdirAll(filepath.Dir(path), firmwareDirMode); err != nil {
			return err
		}
		// libvirt hands the files over to QEMU's user when it starts the VM.
		if err := renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
			return err
		}
	}
	return nil
}

// firmwareDirMode lets swtpm's user reach its own folder.
const firmwareDirMode = 0o711

// firmwareDirs is where libvirt keeps firmware state. What a restore puts there
// is named after the new VM's UUID, so it can be nobody else's.
type firmwareDirs struct{ nvram, tpm string }

// own returns the file or folder that holds one VM's state of one use.
func (d firmwareDirs) own(uuid string, use definition.Use) string {
	if use == definition.TPM {
		return filepath.Join(d.tpm, uuid)
	}
	return filepath.Join(d.nvram, uuid+"."+string(use))
}

// existing lists what the folders have for one VM.
func (d firmwareDirs) existing(uuid string) []string {
	var paths []string
	for _, use := range definition.FirmwareUses() {
		if _, err := os.Lstat(d.own(uuid, use)); err == nil {
			paths = append(paths, d.own(uuid, use))
		}
	}
	return paths
}

func (d firmwareDirs) remove(uuid string) error {
	var problems []error
	for _, path := range d.existing(uuid) {
		problems = append(problems, os.RemoveAll(path))
	}
	return errors.Join(problems...)
}
