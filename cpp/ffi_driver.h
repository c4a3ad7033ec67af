/* ---- The driver ---- */
