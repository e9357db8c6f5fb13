//go:build lab

package vms

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/pkg/events"
)

// quickBoot turns off what a kernel does at length and this guest does not need.
const quickBoot = "quiet panic=-1 lpj=1000000 tsc=reliable no_timer_check nosmp noreplace-smp nowatchdog mitigations=off rodata=off " +
	"init_on_alloc=0 cryptomgr.notests ipv6.disable=1 audit=0 lsm=capability cgroup_disable=memory 8250.nr_uarts=0 " +
	"initcall_blacklist=init_kprobe_trace,cubictcp_register,tracer_init_tracefs,trace_eval_init,ftrace_check_for_weak_functions," +
	"slab_sysfs_init,crypto_kdf108_init,load_system_certificate_list,init_ima,cmos_init,i8042_init," +
	"bpf_rstat_kfunc_init,kfunc_init,bpf_key_sig_kfuncs_init,bpf_prog_test_run_init,bpf_tcp_ca_kfunc_init"

func awaitAgent(t *testing.T, name string) {
	t.Helper()
	began := time.Now()
	require.Eventually(t, func() bool {
		_, err := hypervisor.QEMUDomainAgentCommand(lookup(t, name), `{"execute":"guest-ping"}`, 30, 0)
		return err == nil
	}, harness.Patience, time.Second, "waiting for the agent of %s", name)
	t.Logf("the agent of %s answered after %s", name, time.Since(began).Round(time.Second))
}

// writeInGuest leaves a file in the guest's page cache.
func writeInGuest(t *testing.T, name, path, content string) {
	t.Helper()
	ask := func(command, arguments string, args ...any) []byte {
		request := fmt.Sprintf(`{"execute":%q,"arguments":{%s}}`, command, fmt.Sprintf(arguments, args...))
		answer, err := hypervisor.QEMUDomainAgentCommand(lookup(t, name), request, int32(harness.Patience.Seconds()), 0)
		require.NoError(t, err)
		return []byte(answer[0])
	}
	var handle struct{ Return int }
	require.NoError(t, json.Unmarshal(ask("guest-file-open", `"path":%q,"mode":"a"`, path), &handle))
	ask("guest-file-write", `"handle":%d,"buf-b64":%q`, handle.Return, base64.StdEncoding.EncodeToString([]byte(content)))
	ask("guest-file-close", `"handle":%d`, handle.Return)
}

func TestARealGuestIsQuiescedAndItsTwinBootsBesideIt(t *testing.T) {
	t.Parallel()
	const letter = "written and never synced"
	r, pool, boot := newRig(t), labtest.Pool(t), t.TempDir()
	labtest.Run(t, "testdata/build-guest", boot)
	labtest.Run(t, "zfs", "create", "-p", "-s", "-V", "8M", pool+"/guest/guest")
	disk := labtest.Device(t, pool+"/guest/guest")
	labtest.Run(t, "mkfs.ext4", "-q", "-E", "lazy_itable_init=0", disk)
	m := define(t, machine{
		Name:    "guest",
		OS:      fmt.Sprintf("<kernel>%s/vmlinux</kernel><initrd>%[1]s/initrd</initrd><cmdline>%s</cmdline>", boot, quickBoot),
		Devices: blockDisk("vda", disk) + "<channel type='unix'><target type='virtio' name='org.qemu.guest_agent.0'/></channel>",
	})
	start(t, m.Name)
	awaitAgent(t, m.Name)
	writeInGuest(t, m.Name, "/mnt/letter", letter)
	require.Zero(t, strings.Count(readFile(t, disk), letter), "the guest has synced, so the test would prove nothing")

	p := r.backup(t, jobOf(m))
	require.True(t, p.Quiesced, p.QuiesceSkippedReason)
	t.Logf("the guest was frozen for %d ms", p.FreezeMillis)
	assert.JSONEq(t, `{"return":"thawed"}`, virsh(t, "qemu-agent-command", m.Name, `{"execute":"guest-fsfreeze-status"}`))

	twin := r.restore(t, p, events.Destination{}).Restored.Name
	assert.Equal(t, letter, labtest.Run(t, "debugfs", "-R", "cat /letter", diskPath(dump(t, twin).Devices.Disks[0].Source)))
	start(t, twin)
	awaitAgent(t, twin)
	awaitAgent(t, m.Name)
}
