# Ubuntu 24.04 and later give a user namespace only to a program whose profile
# allows it. This one confines nothing. Bubblewrap inherits it from the daemon,
# so other programs that run bubblewrap gain nothing.

abi <abi/4.0>,

profile odin-computerd @PREFIX@/bin/odin-computerd flags=(unconfined) {
  userns,

  include if exists <local/odin-computerd>
}
