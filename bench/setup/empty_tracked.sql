\ir ../prepare/track.psql
