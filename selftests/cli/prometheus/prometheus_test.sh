#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ktally metrics, as read by Debian's promtool, node_exporter and Prometheus.

# shellcheck source=metrics.sh
. ./metrics.sh

PATH=$suite/prometheus:$PATH
exporter=127.0.0.1:19100 server=127.0.0.1:19090

# Usage: answers QUERY FILTER
# The filter sees each series as its labels and "value". promtool takes long to start, so bash asks.
answers() {
	# shellcheck disable=SC2016 # bash expands these
	bash -c 'exec 3<>"/dev/tcp/${1/://}" &&
		printf "GET /api/v1/query?query=%s HTTP/1.0\r\n\r\n" "$2" >&3 &&
		tail -n 1 <&3' bash $server "$1" >answer 2>/dev/null &&
		[ "$(jq ".data.result | map(.metric + {value: .value[1]}) | $2" answer)" = true ]
}

test_promtool_accepts_every_kind_of_name() {
	load ktally_sim
	load ktally_system
	define_awkward_counters
	for word in counter gauge histogram summary untyped total count sum bucket s ms us ns sec \
		b kb mb gb tb pb m h d milliseconds kilobytes minutes bits fahrenheit; do
		ktally define "$word" "a $word z $word" --gauge
	done
	# A backend that answers late is left out.
	eventually eval 'ktally metrics >text && grep -q ^ktally_system_cpu_busy_seconds_total text'
	exits 0 promtool check metrics <text
	is_empty err
}

test_prometheus_returns_exact_values() {
	define_awkward_counters
	counter 9007199254740991 fleet Frames --device cam0
	mkdir textfiles
	cat >prometheus.yml <<-END
		scrape_configs:
		  - job_name: node
		    scrape_interval: 2s
		    static_configs: [{ targets: ["$exporter"] }]
	END
	background ktally metrics --output textfiles/ktally.prom --interval 1s
	writer=$!
	background prometheus-node-exporter --web.listen-address=$exporter \
		--web.disable-exporter-metrics --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory=textfiles
	background prometheus --web.listen-address=$server --config.file=prometheus.yml \
		--storage.tsdb.path=data

	eventually answers ktally_fleet_frames_total \
		'map([.key, .device, .value]) == [["fleet.cam0.frames", "cam0", "9007199254740991"]]'
	eventually answers ktally_odd_x_y_total 'map(.value) | sort == ["1", "2", "3"]'
	eventually answers ktally_odd_text_total 'map(.device) == ["a\"} 1\\n é"]'

	kill -TERM $writer
	reap 0 $writer
	eventually answers 'up+unless+on(job)+ktally_fleet_frames_total' 'map(.value) == ["1"]'
}

run_tests
