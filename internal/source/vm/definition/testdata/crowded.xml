<!-- Whatever only the original may have is spelt with "original" or 7777, and every secret with "hunter2". -->
<domain type='kvm' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>original</name>
  <uuid>77777777-0000-4000-8000-000000000001</uuid>
  <genid>77777777-0000-4000-8000-000000000002</genid>
  <description>root: hunter2-description</description>
  <metadata><app:x xmlns:app='urn:app'>hunter2-metadata</app:x></metadata>
  <memory unit='MiB'>512</memory>
  <sysinfo type='smbios'>
    <system><entry name='uuid'>77777777-0000-4000-8000-000000000001</entry></system>
    <oemStrings><entry>io.systemd.credential:passwd.plaintext-password.root=hunter2-oem</entry></oemStrings>
  </sysinfo>
  <os>
    <type arch='x86_64' machine='pc-q35-7.2'>hvm</type>
    <loader type='pflash'>/original/OVMF.fd</loader>
    <nvram template='/usr/share/OVMF/OVMF_VARS.fd'>/original/VARS.fd</nvram>
    <kernel>/boot/vmlinuz</kernel>
    <cmdline>rootpw=hunter2-kernel</cmdline>
  </os>
  <devices>
    <emulator>/usr/bin/qemu-system-x86_64</emulator>
    <disk type='block' device='disk'>
      <driver name='qemu' type='raw' cache='none'/>
      <source dev='/dev/zvol/tank/original/original'>
        <reservations managed='no'><source type='unix' path='/original/pr.sock' mode='client'/></reservations>
      </source>
      <target dev='vda' bus='virtio'/>
    </disk>
    <disk type='file' device='disk'>
      <driver name='qemu' type='qcow2'/>
      <source file='/original/top.qcow2'/>
      <backingStore type='file'>
        <format type='raw'/>
        <source file='/original/base.img'/>
        <backingStore/>
      </backingStore>
      <mirror type='file' job='copy'><source file='/original/copy.qcow2'/></mirror>
      <target dev='vdb' bus='virtio'/>
    </disk>
    <disk type='volume' device='disk'>
      <source pool='original-pool' volume='original.qcow2'/>
      <target dev='vdc' bus='virtio'/>
    </disk>
    <disk type='network' device='disk'>
      <source protocol='https' name='original.img' query='token=hunter2-query'>
        <host name='storage.invalid' port='7777'/>
        <cookies><cookie name='session'>hunter2-cookie</cookie></cookies>
      </source>
      <target dev='vdd' bus='virtio'/>
    </disk>
    <disk type='file' device='cdrom'><source file='/iso/install.iso'/><target dev='sda' bus='sata'/></disk>
    <disk type='file' device='cdrom'><source file='/original/seed.iso'/><target dev='sdb' bus='sata'/></disk>
    <disk type='volume' device='cdrom'><source pool='original-iso' volume='x.iso'/><target dev='sdc' bus='sata'/></disk>
    <disk type='file' device='floppy'><target dev='fda' bus='fdc'/></disk>
    <lease><lockspace>original</lockspace><key>original</key><target path='/original/lease'/></lease>
    <filesystem type='mount'><source dir='/original/share'/><target dir='data'/></filesystem>
    <filesystem type='mount'><source dir='/iso'/><target dir='media'/><readonly/></filesystem>
    <filesystem type='mount'><driver type='virtiofs'/><source socket='/original/fs.sock'/><target dir='fast'/><readonly/></filesystem>
    <interface type='bridge'>
      <mac address='52:54:00:aa:aa:aa'/>
      <source bridge='br0'/>
      <virtualport type='openvswitch'><parameters interfaceid='77777777-0000-4000-8000-000000000003'/></virtualport>
      <target dev='original0'/>
    </interface>
    <interface type='ethernet'><mac address='52:54:00:aa:aa:ab'/><script path='/original/up.sh'/></interface>
    <interface type='user'>
      <backend type='passt' logFile='/original/passt.log'/>
      <portForward proto='tcp'><range start='7777'/></portForward>
    </interface>
    <interface type='vhostuser'><source type='unix' path='/original/net.sock' mode='server'/></interface>
    <interface type='server'><source address='127.0.0.1' port='7777'/></interface>
    <smartcard mode='passthrough' type='tcp'><source mode='bind' host='127.0.0.1' service='7777'/></smartcard>
    <serial type='file'><source path='/original/serial.log'/></serial>
    <serial type='tcp'><source mode='bind' host='127.0.0.1' service='7777'/><protocol type='telnet'/></serial>
    <serial type='pty'><source path='/original/pts'/><log file='/original/pty.log'/></serial>
    <parallel type='pipe'><source path='/original/pipe'/></parallel>
    <console type='file' tty='/original/tty'><source path='/original/serial.log'/></console>
    <channel type='unix'>
      <source mode='bind' path='/original/agent.sock'/>
      <target type='virtio' name='org.qemu.guest_agent.0'/>
    </channel>
    <channel type='unix'><source mode='bind' path='/original/fwd.sock'/><target type='guestfwd' address='10.0.2.1' port='7777'/></channel>
    <channel type='spicevmc'><target type='virtio' name='com.redhat.spice.0'/></channel>
    <input type='tablet' bus='usb'/>
    <input type='evdev'><source dev='/original/keyboard'/></input>
    <tpm model='tpm-crb'><backend type='emulator' version='2.0'><source type='dir' path='/original/vtpm'/></backend></tpm>
    <tpm model='spapr-tpm-proxy'><backend type='passthrough'><device path='/original/tpm0'/></backend></tpm>
    <graphics type='vnc' port='7777' autoport='no' websocket='7777' passwd='hunter2-vnc'/>
    <graphics type='spice' port='7777' tlsPort='7777' passwd='hunter2-spice'><listen type='socket' socket='/original/spice.sock'/></graphics>
    <audio id='1' type='file' path='/original/sound.wav'/>
    <hostdev mode='subsystem' type='scsi'><source><adapter name='original'/><address bus='0' target='0' unit='0'/></source></hostdev>
    <redirdev bus='usb' type='tcp'><source mode='bind' host='127.0.0.1' service='7777'/></redirdev>
    <redirdev bus='usb' type='spicevmc'/>
    <rng model='virtio'><backend model='egd' type='unix'><source mode='bind' path='/original/egd.sock'/></backend></rng>
    <rng model='virtio'><backend model='random'>/dev/urandom</backend></rng>
    <shmem name='original'/>
    <memory model='nvdimm'><source><path>/original/nvdimm</path></source></memory>
    <vsock model='virtio'><cid auto='no' address='7777'/></vsock>
    <pstore backend='acpi-erst'><path>/original/pstore</path><size unit='KiB'>8</size></pstore>
  </devices>
  <qemu:commandline>
    <qemu:arg value='-drive'/>
    <qemu:arg value='file=/original/extra.img,password=hunter2-qemu'/>
  </qemu:commandline>
</domain>
