;; SPDX-License-Identifier: MIT
;; copy SOURCE TARGET, within the first preopened directory. Exits with WASI's errno.
;; Memory: 0 a call's result, 8 an iovec, 16 argv, 1024 its strings, 32768 the buffer.
(module
  (import "wasi_snapshot_preview1" "args_get" (func $args_get (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open"
    (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)

  ;; Exits on an errno, and otherwise returns what the call stored at address 0.
  (func $checked (param $errno i32) (result i32)
    (if (local.get $errno) (then (call $exit (local.get $errno))))
    (i32.load (i32.const 0)))

  (func $open (param $path i32) (param $flags i32) (param $rights i64) (result i32)
    (local $length i32)
    (loop $measure
      (if (i32.load8_u (i32.add (local.get $path) (local.get $length)))
        (then (local.set $length (i32.add (local.get $length) (i32.const 1))) (br $measure))))
    (call $checked
      (call $path_open (i32.const 3) (i32.const 0) (local.get $path) (local.get $length)
        (local.get $flags) (local.get $rights) (i64.const 0) (i32.const 0) (i32.const 0))))

  (func (export "_start")
    (local $source i32) (local $target i32) (local $count i32)
    (drop (call $checked (call $args_get (i32.const 16) (i32.const 1024))))
    ;; Rights: 2 is fd_read, 64 is fd_write. Flags: 9 is creat and trunc.
    (local.set $source (call $open (i32.load (i32.const 20)) (i32.const 0) (i64.const 2)))
    (local.set $target (call $open (i32.load (i32.const 24)) (i32.const 9) (i64.const 64)))
    (i32.store (i32.const 8) (i32.const 32768))
    (loop $copy
      (i32.store (i32.const 12) (i32.const 4096))
      (local.set $count
        (call $checked (call $read (local.get $source) (i32.const 8) (i32.const 1) (i32.const 0))))
      (if (i32.eqz (local.get $count)) (then (return)))
      (i32.store (i32.const 12) (local.get $count))
      (drop
        (call $checked (call $write (local.get $target) (i32.const 8) (i32.const 1) (i32.const 0))))
      (br $copy))))
