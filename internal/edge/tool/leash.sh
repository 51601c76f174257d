# Reads a program's process ID. When its input then ends, it kills that program and all its descendants.
read -r root || exit
read -r _

# Prints each process as: ID, parent, session. Without /proc, the process group stands in for the session.
processes() {
	[ -r /proc/self/stat ] || exec ps -A -o pid= -o ppid= -o pgid=
	for dir in /proc/[0-9]*; do
		read -r line <"$dir/stat" || continue
		set -f
		set -- ${line##*) }
		echo "${dir#/proc/} $2 $4"
	done
}

# Each is stopped when found and killed last, so that none acts, forks, or orphans a child meanwhile.
kill -s STOP -- "-$root"
found=" $root "
while :; do
	more=$(processes | while read -r pid parent session; do
		case $found in
		(*" $pid "*) ;;
		(*" $parent "* | *" $session "*) kill -s STOP "$pid" && printf '%s ' "$pid" ;;
		esac
	done)
	[ -n "$more" ] || break
	found=$found$more
done
kill -s KILL -- "-$root" $found
