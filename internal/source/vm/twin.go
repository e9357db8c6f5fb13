package vm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/source/vm/definition"
	"github.com/synvault/synvault/internal/source/vm/hypervisor"
	"github.com/synvault/synvault/pkg/events"
)

// twin is the VM that a restore is about to define.
type twin struct {
	host     *Host
	point    contents
	original *definition.Definition
	firmware firmware

	name, machine string
	uuid          uuid.UUID
}

// twinUUID follows from the restore's id, so that after a crash Discard can
// find what was made without any record of it.
func twinUUID(restore events.TaskID) uuid.UUID {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("synvault:restore:"+restore))
}

// readTwin reads the small streams, so that a fault in them shows before the disks move.
func (h *Host) readTwin(ctx context.Context, restore source.Restore, point contents, name string) (*twin, error) {
	t := &twin{host: h, point: point, name: name, uuid: twinUUID(restore.ID)}
	document, err := readStream(ctx, restore, events.RoleDefinition)
	if err != nil {
		return nil, err
	}
	if t.original, err = definition.Parse(string(document)); err != nil {
		return nil, damaged("%w", err)
	}
	for _, disk := range point.Disks {
		if !slices.ContainsFunc(t.original.Disks(), func(d definition.Disk) bool { return d.Target == disk.Target }) {
			return nil, damaged("its definition has no disk %q", disk.Target)
		}
	}
	packed, err := readStream(ctx, restore, events.RoleFirmware)
	if err != nil {
		return nil, err
	}
	if t.firmware, err = unpackFirmware(packed); err != nil {
		return nil, damaged("%w", err)
	}
	if !restore.Drill {
		t.machine, err = h.pickMachine(ctx, t.original.Platform())
	}
	return t, err
}

// readStream returns nothing if the point has no stream of the role.
func readStream(ctx context.Context, restore source.Restore, role events.Role) (content []byte, err error) {
	i := slices.IndexFunc(restore.Plan.Manifest.Streams, func(s events.Stream) bool { return s.Role == role })
	if i < 0 {
		return nil, nil
	}
	if len(restore.Plan.Chains[i]) != 1 {
		return nil, damaged("its %s is not one whole stream", role)
	}
	err = restore.Read(ctx, restore.Plan.Chains[i][0], func(r io.Reader) (err error) {
		content, err = readSmall(r)
		return err
	})
	return content, err
}

// pickMachine settles for the host's newest machine of the same family, because
// versions differ between distributions and a recovery host may be older.
func (h *Host) pickMachine(ctx context.Context, platform definition.Platform) (string, error) {
	problem := h.libvirt.CheckPlatform(ctx, platform)
	if problem == nil {
		return platform.Machine, nil
	}
	for prefix, family := range map[string]string{"pc-q35-": "q35", "pc-i440fx-": "pc", "virt-": "virt"} {
		newest := platform
		newest.Machine = family
		if strings.HasPrefix(platform.Machine, prefix) && h.libvirt.CheckPlatform(ctx, newest) == nil {
			return family, nil
		}
	}
	return "", events.Errorf(events.CodeRestoreFailed, "this host cannot run the VM (%w); restore it on another, or its disks alone with --disk", problem)
}

// define makes the VM from its placed datasets, or leaves no trace of it.
func (t *twin) define(ctx context.Context, placed placement) (notes []string, err error) {
	defer func() {
		if err != nil {
			err = errors.Join(err, t.host.dirs.remove(t.uuid.String()))
		}
	}()
	disks, notes, err := placed.disks(ctx, t.point.Disks)
	if err != nil {
		return nil, err
	}
	files, err := t.placeFiles(ctx, placed)
	if err != nil {
		return nil, err
	}
	document, changes, err := t.original.Rewrite(definition.Twin{
		Name: t.name, UUID: t.uuid.String(), Machine: t.machine, Disks: disks, Files: files,
		Exists: func(path string) bool { _, err := os.Stat(path); return err == nil },
	})
	if err != nil {
		return nil, err
	}

	// Hanging up on libvirt would not stop it, so a cancel takes effect afterwards.
	calm := context.WithoutCancel(ctx)
	if err := errors.Join(t.host.libvirt.Define(calm, document), context.Cause(ctx)); err != nil {
		if undone := t.host.libvirt.Undefine(calm, t.uuid); !errors.Is(undone, hypervisor.ErrNoDomain) {
			err = errors.Join(err, undone)
		}
		return nil, fmt.Errorf("define VM %s: %w", t.name, err)
	}
	return append(notes, changes...), nil
}

// placeFiles returns the new path of each file. Firmware state that came in a
// dataset stays there, and the rest goes where libvirt keeps it.
func (t *twin) placeFiles(ctx context.Context, placed placement) (map[definition.Use]string, error) {
	dirs, id := t.host.dirs, t.uuid.String()
	files := make(map[definition.Use]string)
	for _, use := range definition.FirmwareUses() {
		files[use] = dirs.own(id, use)
	}
	tpm := t.original.TPMPath(dirs.tpm, id)
	files[definition.TPM] = tpm
	if err := t.firmware.write(files); err != nil {
		return nil, fmt.Errorf("write the VM's firmware state: %w", err)
	}

	for use, place := range t.point.Files {
		path, err := placed.path(ctx, place)
		// A backup of a locked dataset cannot see whether a file is there.
		if err != nil && (path == "" || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("the VM's %s: %w", use, err)
		}
		files[definition.Use(use)] = path
	}
	if files[definition.TPM] == tpm {
		return files, nil
	}
	// Before version 10.9, libvirt cannot be told to look anywhere else.
	if err := os.MkdirAll(filepath.Dir(tpm), firmwareDirMode); err != nil {
		return nil, err
	}
	return files, os.Symlink(files[definition.TPM], tpm)
}
