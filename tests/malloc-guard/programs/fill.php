<?php
// fill.php KIND [MIB]: fills memory, for ever or up to MIB. A script cannot catch PHP's error.

[, $kind, $enough] = $argv + [2 => INF];
$held = [];
$text = '';
$grow = [
    'small' => function () use (&$held) { $held[] = array_map('strval', range(1000, 3000)); },
    'large' => function () use (&$held) { $held[] = str_repeat('x', 10 << 20); },
    'array' => function () use (&$held) { array_push($held, ...range(1, 10000)); },
    'text' => function () use (&$text) { $text .= str_repeat('x', 100000); },
][$kind];
while (memory_get_usage() < $enough * (1 << 20)) {
    $grow();
}
echo "fitted\n";
