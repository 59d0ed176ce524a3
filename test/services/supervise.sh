# shellcheck shell=bash
# Runs each server under a supervisor of its own, in a folder of $data, until this script exits.

start_limit=240 # seconds
supervisors=()

# start_all SERVICE... starts them side by side, and returns once all are ready.
start_all() {
  local service servers=() i
  data=$(mktemp -d "${TMPDIR:-/tmp}/weir-services.XXXXXX")
  trap stop_all EXIT
  chmod a+x "$data"
  read -ra free_ports <<<"$(python3 "$services_dir/free_ports.py" 32)"
  for service; do
    "${service}_export"
    declare -F "${service}_start" >/dev/null || continue
    mkdir "$data/$service"
    supervise "$service" >"$data/$service/start.log" 2>&1 &
    supervisors+=($!) servers+=("$service")
  done
  SECONDS=0
  for i in "${!servers[@]}"; do await_ready "${servers[i]}" "${supervisors[i]}"; done
  say "ready after $SECONDS s: $*"
}

stop_all() {
  local pid
  for pid in ${supervisors[@]+"${supervisors[@]}"}; do kill "$pid" 2>/dev/null || true; done
  wait
  rm -rf "$data"
}

# take_port VARIABLE... gives each a port that nothing else has.
take_port() {
  local variable
  for variable; do
    printf -v "$variable" %s "${free_ports[0]}"
    free_ports=("${free_ports[@]:1}")
  done
}

await_ready() {
  local service=$1 supervisor=$2
  until [ -e "$data/$service/ready" ]; do
    if ! kill -0 "$supervisor" 2>/dev/null || [ "$SECONDS" -gt "$start_limit" ]; then
      tail -n 30 "$data/$service"/*.log >&2
      die "$service did not start; the ends of its logs are above"
    fi
    sleep 0.2
  done
}

# The rest runs in a supervisor.

supervise() {
  daemons=()
  stop_signal=KILL # the data is thrown away, so nothing need shut down in good order
  trap exit TERM HUP
  trap stop_daemons EXIT
  cd "$data/$1" || exit
  "$1_start"
  touch ready
  wait
}

stop_daemons() {
  local pid
  for pid in $(jobs -pr); do kill -s "$stop_signal" "$pid" || true; done # an ended one's id may be another's by now
  wait
}

# daemon NAME COMMAND... runs COMMAND in the background, with its output in NAME.log. For the fault run, it
# adds the words that a function NAME_arguments prints, and keeps the command and its process id.
daemon() {
  local more=
  if declare -F "$1_arguments" >/dev/null; then more=$("$1_arguments"); fi
  # shellcheck disable=SC2086
  set -- "$@" $more
  printf '%s\0' "${@:2}" >"$1.command"
  "${@:2}" >"$1.log" 2>&1 &
  daemons+=($!)
  echo $! >"$1.pid"
}

# until_true COMMAND... repeats COMMAND until it succeeds, and fails if a daemon dies first.
until_true() {
  local pid
  until "$@"; do
    for pid in "${daemons[@]}"; do kill -0 "$pid"; done
    sleep 0.3
  done
}
