# Prints an Rx program of the given `shape` with `n` statements, terms, parameters or functions.

function statement(i,    v, w) {
    v = "v" (i % 8)
    w = "v" ((i * 3 + 1) % 8)
    if (shape == "arithmetic") return v " = (" v " * " (i % 97 + 3) " + " w ") ^ " i ";"
    if (shape == "live") return "let x" i ": i32 = getInt() * " w ";"
    if (shape == "branches") return "if (" w " > " i ") { " v " += " w "; } else { " w " ^= " v " * 3; }"
    if (shape == "loops") return "{ let mut i: i32 = 0; while (i < " w ") { " v " += i * " i "; i += 1; } }"
    if (shape == "arrays") return "a[" (i * 7 % 1000) "] = a[(" w " & 255) as usize] + " i "; " v " ^= a[" (i % 999) "];"
    if (shape == "calls") return v " = mix(" w ", &mut a[" (i % 1000) "]);"
    if (shape == "structs") return "let p" i ": Point = Point { x: p" (i - 1) ".y + " w ", y: p" (i - 1) ".x };"
    if (shape == "copies") return "let mut b" i ": [i32; 20] = b" (i - 1) "; b" i "[(" w " & 15) as usize] = " i ";"
    if (shape == "references") return "let r" i ": &mut i32 = if (" w " > " i ") { &mut v0 } else { &mut v1 }; *r" i " += " i ";"
    if (shape == "chain") return "if (v0 == " i * 3 ") { v1 = v2 + " i "; } else" (i == n ? " { v1 = 0; }" : "")
    if (shape == "terms") return (i == 1 ? "v0 = v1" : "") " + " v " * " w (i == n ? ";" : "")
    if (shape == "parameters") return (i == 1 ? "v0 = wide(" : "") v " + " i "," (i == n ? ");" : "")
    if (shape == "functions") return v " = f" i "(" w ");"
}

BEGIN {
    print "struct Point { x: i32, y: i32 }"
    print "fn mix(x: i32, p: &mut i32) -> i32 { *p += x; if (*p > 9) { *p / 3 } else { x } }"
    for (i = 1; shape == "functions" && i <= n; i++) print "fn f" i "(x: i32) -> i32 { x * " i " + getInt() }"
    if (shape == "parameters") {
        print "fn wide("
        for (i = 1; i <= n; i++) print "q" i ": i32,"
        print ") -> i32 { let mut sum: i32 = 0;"
        for (i = 1; i <= n; i++) print "sum = sum * 3 + q" i ";"
        print "sum }"
    }
    print "fn main() {"
    for (i = 0; i < 8; i++) print "let mut v" i ": i32 = getInt();"
    print "let mut a: [i32; 1000] = [v0; 1000];"
    print "let p0: Point = Point { x: v0, y: v1 };"
    print "let b0: [i32; 20] = [v0; 20];"
    for (i = 1; i <= n; i++) print statement(i)
    for (i = 1; shape == "live" && i <= n; i++) print "v0 = v0 * 3 + x" i ";"
    if (shape == "structs") print "v0 = p" n ".x;"
    if (shape == "copies") print "v0 = b" n "[(v1 & 15) as usize];"
    for (i = 0; i < 8; i++) print "printlnInt(v" i ");"
    print "exit(0); }"
}
