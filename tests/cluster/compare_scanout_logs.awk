# Compares the scanout logs of 60 Hz displays with the given phases, refresh by refresh, from the
# time that all have shown `warm_up` frames until the first has shown its last. Prints how many
# frames the first log had, on how many refreshes it repeated one, and on how many the logs differ.
BEGIN { FS = ","; split(phases_us, phase, " ") }
FNR == 1 { logs++; previous = ""; next }
$5 != 0 || $6 != 0 || substr($9, 3) == "000000" || substr($9, 3) == previous { next }
{
	previous = substr($9, 3)
	time = ($2 - phase[logs] * 1000) * 60 / 1e9
	if (!origin)
		origin = time - 1000
	refresh = int(time - origin + 0.5)
	flip[logs, refresh] = previous
	last[logs] = refresh
	if (++count[logs] == warm_up && refresh > from)
		from = refresh
}
END {
	until = last[1]
	for (i = 2; i <= logs; i++)
		until = last[i] < until ? last[i] : until
	for (refresh = 0; refresh <= until; refresh++) {
		differs = 0
		for (i = 1; i <= logs; i++) {
			if ((i, refresh) in flip)
				shown[i] = flip[i, refresh]
			differs = differs || shown[i] "" != shown[1] ""
		}
		if (refresh < from)
			continue
		frames += (1, refresh) in flip
		repeats += !((1, refresh) in flip)
		splits += differs
	}
	print frames + 0, repeats + 0, splits + 0
}
