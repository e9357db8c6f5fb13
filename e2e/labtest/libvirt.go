package labtest

// StartLibvirt starts libvirt in the guest, unless it is running.
func StartLibvirt() error {
	_, err := Try("bash", "-ec", startLibvirt)
	return err
}

// The lab has no swtpm. libvirt defines a VM with a TPM only if it finds the
// programs, so they are stand-ins, and no such VM is ever started.
const startLibvirt = `
test -e /lab-init
test -S /run/libvirt/libvirt-sock && exit
cat >>/etc/libvirt/qemu.conf <<END
user = "root"
group = "root"
security_driver = "none"
cgroup_controllers = []
namespaces = []
END
for program in swtpm swtpm_setup swtpm_ioctl; do
	printf '#!/bin/sh\necho %q\n' '{"features":["tpm-1.2","tpm-2.0"]}' >/usr/local/bin/$program
	chmod +x /usr/local/bin/$program
done
rm -f /usr/bin/qemu-system-i386 /etc/libvirt/qemu/networks/autostart/* # each costs seconds at start
mkdir -p /var/lib/libvirt/swtpm
modprobe kvm_amd
virtlogd -d
libvirtd -d
virsh list
`
