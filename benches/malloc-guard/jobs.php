<?php
// jobs.php JOB: one healthy job that allocates much.

function tree(int $depth): ?object {
    return $depth ? (object) ['left' => tree($depth - 1), 'right' => tree($depth - 1)] : null;
}

[
    'objects' => function () {
        $kept = tree(17);
        for ($n = 0; $n < 40; $n++) tree(15);
    },
    'json' => function () {
        $rows = array_map(fn ($id) => ['id' => $id, 'name' => "name $id", 'tags' => ["a$id", 'b']], range(1, 100000));
        for ($n = 0; $n < 5; $n++) json_decode(json_encode($rows), true);
    },
    'text' => function () {
        $text = str_repeat('a few short words in a line ', 300);
        for ($n = 0; $n < 3000; $n++) implode(' ', array_map('ucfirst', explode(' ', $text)));
    },
][$argv[1]]();
