package vm

import (
	"bytes"
	"context"
	"io"
	"reflect"

	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
)

// Capture implements [source.Source].
func (h *Host) Capture(ctx context.Context, run events.RunRequested) (source.Capture, error) {
	domains, err := h.libvirt.Domains(ctx)
	if err != nil {
		return source.Capture{}, err
	}
	domain, err := pick(domains, run.Job.Source)
	if err != nil {
		return source.Capture{}, err
	}
	found, err := h.survey(ctx, domain, run.Job.ExcludeDisks)
	if err != nil {
		return source.Capture{}, err
	}
	prepared, err := h.datasets.Prepare(ctx, run, found.datasets)
	if err != nil {
		return source.Capture{}, err
	}

	moment := moment{host: h, run: run, domain: domain, loose: found.loose}
	capture, err := prepared.Capture(ctx, moment.take)
	if err != nil {
		return source.Capture{}, err
	}
	after, err := h.survey(ctx, domain, run.Job.ExcludeDisks)
	if err != nil {
		return source.Capture{}, err
	}
	if !reflect.DeepEqual(after.vm.Disks, found.vm.Disks) {
		return source.Capture{}, events.Errorf(events.CodeSourceFailed,
			"the disks of VM %s changed while its snapshot was being taken; run the job again", domain.Name)
	}
	return describe(capture, found, moment)
}

// describe turns a capture of datasets into one of a VM.
func describe(capture source.Capture, found survey, moment moment) (source.Capture, error) {
	whole, err := found.definition.XML()
	if err != nil {
		return source.Capture{}, err
	}
	capture = withStream(capture, events.RoleDefinition, "domain.xml", []byte(whole))
	if len(moment.firmware) > 0 {
		packed, err := moment.firmware.pack()
		if err != nil {
			return source.Capture{}, err
		}
		capture = withStream(capture, events.RoleFirmware, "firmware.tar", packed)
	}
	capture.Warnings = append(append(capture.Warnings, found.warnings...), moment.warnings...)

	snapshot := &capture.Snapshot
	snapshot.VM = &found.vm
	snapshot.Quiesced, snapshot.QuiesceSkippedReason = moment.freeze.Problem == "", moment.freeze.Problem
	snapshot.FreezeMillis = moment.freeze.Frozen.Milliseconds()
	snapshot.DomainXML, err = found.definition.Redacted()
	return capture, err
}

func withStream(capture source.Capture, role events.Role, label string, content []byte) source.Capture {
	index, openEarlier := len(capture.Snapshot.Streams), capture.Open
	capture.Snapshot.Streams = append(capture.Snapshot.Streams, events.Stream{Role: role, Label: label, EstimatedBytes: int64(len(content))})
	capture.Open = func(ctx context.Context, stream int) (io.ReadCloser, error) {
		if stream == index {
			return io.NopCloser(bytes.NewReader(content)), nil
		}
		return openEarlier(ctx, stream)
	}
	return capture
}
