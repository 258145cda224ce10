# The first process of the node. Its arguments are the controllers of each cgroup hierarchy.
set -euo pipefail

mount -t proc proc /proc
# The kubelet tries to set these, and they are the whole machine's.
for setting in vm/overcommit_memory kernel/panic kernel/panic_on_oops; do
  if [ -w "/proc/sys/$setting" ]; then
    echo "the node could change $setting of this machine" >&2
    exit 1
  fi
done

mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
for controllers in "$@"; do
  folder=/sys/fs/cgroup/${controllers#name=}
  mkdir "$folder"
  mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$folder"
done
for folder in /run /var/lib /var/log /dev/shm; do
  mount -t tmpfs tmpfs "$folder"
done
mount --make-rshared /

# Both ends of the pair stay in this namespace, so the default route leads nowhere.
ip link set lo up
ip link add node type veth peer name nowhere
ip address add "$NODE_IP/24" dev node
ip link set node up
ip link set nowhere up
ip route add default dev node
echo 1 >/proc/sys/net/ipv4/ip_forward

echo "waiting for a control plane"
read -r _ <join

# The configuration names this path.
ln -s "$PWD" /run/node
containerd --config containerd.toml >containerd.log 2>&1 &
for archive in *.tar; do
  # ctr waits for containerd to listen.
  ctr --namespace k8s.io --connect-timeout 1m images import "$archive" >>containerd.log 2>&1
done
kubelet --config kubelet.yaml --kubeconfig kubeconfig --hostname-override node --node-ip "$NODE_IP" \
  --max-open-files "$(ulimit -Hn)" >kubelet.log 2>&1 &
kube-proxy --kubeconfig kubeconfig --hostname-override node --cluster-cidr 203.0.113.0/24 --oom-score-adj 0 \
  --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0 >kube-proxy.log 2>&1 &
# While it waits, bash reaps orphans.
wait
