#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs inside a fresh Debian root: installs Threadbox as the manual says, and adds a user.
set -euo pipefail
cd /opt/threadbox
chmod -R a+rX .

apt-get -y install ./packages/linux-image-*.deb ./packages/threadbox_*.deb

python3 -m venv /srv/orders
/srv/orders/bin/pip install --no-index --find-links packages threadbox Django gunicorn
cp examples/django-atomic/app.py /srv/orders
cp examples/django-atomic/orders.service /etc/systemd/system

# The container's image is a smaller Debian root with the same application. Importing a file takes
# long under emulation, so the biggest directories that nothing uses are left out.
mkdir image
tar -xf image.tar -C image
cp -a /srv/orders image/srv
rm -r image/{usr/share/{man,perl*},usr/lib/*/{gconv,perl*,libperl*},var/lib/dpkg} \
	image/srv/orders/lib/*/site-packages/{pip,django/contrib,django/conf/locale/[a-df-z]*}
tar -cf image.tar -C image .
rm -r image

useradd --create-home --shell /bin/bash user
echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
install -D -m 644 key.pub /home/user/.ssh/authorized_keys

echo debian >/etc/hostname
printf '%s\n' '127.0.0.1 localhost debian' '::1 localhost' >/etc/hosts
: >/etc/resolv.conf
echo '/dev/vda / ext4 defaults 0 0' >/etc/fstab
printf '%s\n' '[Match]' 'Name=e*' '[Network]' 'DHCP=ipv4' >/etc/systemd/network/ethernet.network
systemctl enable systemd-networkd
# What a first boot would do is done here, where it is not emulated.
systemd-machine-id-setup
systemctl mask apt-daily{,-upgrade}.timer e2scrub_reap.service podman{,-auto-update,-restart}.service
# Emulation on a busy machine can outlast systemd's usual limits.
mkdir -p /etc/systemd/system.conf.d
printf '%s\n' '[Manager]' DefaultTimeoutStartSec=900 DefaultDeviceTimeoutSec=900 \
	>/etc/systemd/system.conf.d/patience.conf
