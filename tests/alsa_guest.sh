#!/bin/bash
# Runs the ALSA tests under an emulated Linux kernel that has the sequencer. Arguments go to pytest.
# Run it on Debian for x86-64, as root, from the project's root, after `uv sync`. It installs QEMU and
# caches a kernel. The guest has no network, and sees /usr, /etc, the project and its Python read-only.
set -euo pipefail
project=$PWD python=$(dirname "$(dirname "$(readlink -f .venv/bin/python)")")
command -v qemu-system-x86_64 aseqdump busybox cpio depmod | wc -l | grep -qx 5 ||
  { apt-get update -qq; apt-get install -y -qq --no-install-recommends qemu-system-x86 busybox-static alsa-utils cpio kmod; }
kernel=${XDG_CACHE_HOME:-$HOME/.cache}/alsa-guest
if [ ! -d "$kernel/boot" ]; then
  mkdir -p "$kernel"
  (cd "$kernel" && apt-get download -qq "$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ {print $2}')" && dpkg-deb -x ./*.deb . && rm ./*.deb)
  depmod -b "$kernel" "$(ls "$kernel/lib/modules")"
fi
work=$(mktemp -d); trap 'rm -rf "$work"' EXIT
mkdir "$work/job"
echo "cd ${project@Q} && PERFORM_TEST_ALSA=1 pytest -n0 -p no:cacheprovider tests/live/port/test_alsa.py ${*@Q}" > "$work/job/run"
mkdir -p "$work"/root/{bin,modules,proc,sys,dev,new}; cp "$(command -v busybox)" "$work/root/bin/"
for module in virtio_pci 9pnet_virtio 9p snd-seq snd-seq-dummy; do
  modprobe -d "$kernel" -S "$(ls "$kernel/lib/modules")" --show-depends $module
done | awk '$1 == "insmod" && !seen[$2]++ {printf "%s %02d.ko\n", $2, ++n}' | while read -r from to; do cp "$from" "$work/root/modules/$to"; done
cat > "$work/root/init" <<INIT
#!/bin/busybox sh
b=/bin/busybox
\$b mount -t proc p /proc; \$b mount -t sysfs s /sys; \$b mount -t devtmpfs d /dev; \$b mount -t tmpfs t /new
for module in /modules/*; do \$b insmod \$module; done
share() { \$b mkdir -p /new\$2; \$b mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000\$3 \$1 /new\$2; }
share usr /usr ,ro,cache=loose; share etc /etc ,ro,cache=loose; share python $python ,ro,cache=loose; share project $project ,ro,cache=loose; share job /job
for d in bin lib lib64 sbin; do \$b ln -s usr/\$d /new/\$d; done
for d in proc sys dev; do \$b mkdir /new/\$d; \$b mount -o rbind /\$d /new/\$d; done
\$b mkdir -p /new/tmp
HOME=/tmp LANG=C.UTF-8 PATH=$project/.venv/bin:/usr/bin:/usr/sbin \$b chroot /new /bin/bash /job/run
echo "job exit \$?"; \$b poweroff -f
INIT
chmod +x "$work/root/init"; (cd "$work/root" && find . | cpio -o -H newc --quiet > ../initrd)
folders=(); for pair in usr=/usr etc=/etc python="$python" project="$project"; do
  folders+=(-virtfs "local,mount_tag=${pair%%=*},path=${pair#*=},security_model=none,readonly=on")
done
timeout "1200" qemu-system-x86_64 -accel tcg -cpu max -m 2048 -smp 2 -nic none -nographic -no-reboot \
  -kernel "$kernel"/boot/vmlinuz-* -initrd "$work/initrd" -append "console=ttyS0 quiet panic=-1" \
  "${folders[@]}" -virtfs "local,mount_tag=job,path=$work/job,security_model=none" </dev/null | tee "$work/log"
grep -q "^job exit 0" "$work/log"
