//go:build lab

package vms

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/digitalocean/go-libvirt"
	"github.com/digitalocean/go-libvirt/socket/dialers"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"libvirt.org/go/libvirtxml"

	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/source/vm/freeze"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == freeze.Command {
		if err := freeze.Watch(os.Stdin, os.Stdout); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := labtest.StartLibvirt(); err != nil {
		log.Fatalf("start libvirt, which these tests do only under e2e/lab/test: %v", err)
	}
	hypervisor = libvirt.NewWithDialer(dialers.NewLocal())
	if err := hypervisor.Connect(); err != nil {
		log.Fatal(err)
	}
	if err := flag.Set("test.parallel", "100"); err != nil { // see besideTheGuest
		log.Fatal(err)
	}
	m.Run()
}

var turn sync.Mutex

// besideTheGuest shares out the lab's two processors: the real guest takes one,
// and the tests that call this take turns on the other.
func besideTheGuest(t *testing.T) {
	t.Parallel()
	turn.Lock()
	t.Cleanup(turn.Unlock)
}

// hypervisor serves the calls that tests make often; virsh takes a second to start.
var hypervisor *libvirt.Libvirt

func lookup(t *testing.T, name string) libvirt.Domain {
	t.Helper()
	domain, err := hypervisor.DomainLookupByName(name)
	require.NoError(t, err)
	return domain
}

func start(t *testing.T, name string) {
	t.Helper()
	require.NoError(t, hypervisor.DomainCreate(lookup(t, name)))
}

func isActive(t *testing.T, name string) bool {
	t.Helper()
	active, err := hypervisor.DomainIsActive(lookup(t, name))
	require.NoError(t, err)
	return active == 1
}

func virsh(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(labtest.Run(t, append([]string{"virsh", "-q"}, args...)...))
}

func domains(t *testing.T) []string {
	t.Helper()
	all, _, err := hypervisor.ConnectListAllDomains(1, 0)
	require.NoError(t, err)
	var names []string
	for _, domain := range all {
		names = append(names, domain.Name)
	}
	return slices.Sorted(slices.Values(names))
}

// machine is a VM with no operating system, unless OS gives it one.
type machine struct {
	Name, UUID  string
	OS, Devices string
	Extra       string
}

// define defines the VM for the length of the test.
func define(t *testing.T, m machine) machine {
	t.Helper()
	if m.UUID == "" {
		m.UUID = uuid.NewString()
	}
	_, err := hypervisor.DomainDefineXML(fmt.Sprintf(`
		<domain type='kvm' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
			<name>%s</name><uuid>%s</uuid><memory unit='MiB'>192</memory>
			<os><type arch='x86_64' machine='pc'>hvm</type>%s</os>
			<devices><controller type='usb' model='none'/><memballoon model='none'/>%s</devices>
			%s
		</domain>`, m.Name, m.UUID, m.OS, m.Devices, m.Extra))
	require.NoError(t, err)
	t.Cleanup(func() { forget(m.Name) })
	return m
}

// forget stops and undefines a VM, whatever its state.
func forget(name string) {
	if domain, err := hypervisor.DomainLookupByName(name); err == nil {
		_ = hypervisor.DomainDestroy(domain)
		_ = hypervisor.DomainUndefineFlags(domain, libvirt.DomainUndefineNvram)
	}
}

func dump(t *testing.T, name string) libvirtxml.Domain {
	t.Helper()
	document, err := hypervisor.DomainGetXMLDesc(lookup(t, name), libvirt.DomainXMLSecure)
	require.NoError(t, err)
	var domain libvirtxml.Domain
	require.NoError(t, domain.Unmarshal(document))
	return domain
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// zvol makes a small zvol with random content and returns its device.
func zvol(t *testing.T, name string) string {
	t.Helper()
	labtest.Run(t, "zfs", "create", "-p", "-s", "-V", "1M", name)
	device := labtest.Device(t, name)
	labtest.Scribble(t, device, 0, 64<<10)
	return device
}

func blockDisk(target, device string) string {
	return fmt.Sprintf("<disk type='block'><driver type='raw'/><source dev='%s'/><target dev='%s'/></disk>", device, target)
}

func fileDisk(target, format, file string) string {
	return fmt.Sprintf("<disk type='file'><driver type='%s'/><source file='%s'/><target dev='%s'/></disk>", format, file, target)
}

func diskPath(source *libvirtxml.DomainDiskSource) string {
	if source.Block != nil {
		return source.Block.Dev
	}
	return source.File.File
}
